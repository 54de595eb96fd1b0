//! cust's streams and buffers.
//!
//! `DeviceSlice` is left out: it is `Copy` and has no lifetime, so it proves neither that its memory is
//! allocated nor that it is not shared. A sub-range is a [`View`], and a bare slice needs `from_raw`.

use super::cuda::Gpu;
use super::{Backend, Stream};
use crate::device::{Adapter, Opened};
use crate::memory::Loan;
use crate::{Buffer, Input, Output, Queue, Result, View, ViewMut};
use bytemuck::Pod;
use cust::memory::{DeviceBox, DeviceBuffer, DeviceCopy, DevicePointer, DeviceSlice};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// The back end of cust 0.3.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cust {
    stream: Arc<cust::stream::Stream>,
}

impl Adapter for Cust {}
impl Backend for Cust {}

impl Stream for Arc<cust::stream::Stream> {
    type Backend = Cust;

    fn __open(self) -> Result<Opened<Cust>> {
        // SAFETY: the `Arc` keeps the stream alive.
        let device =
            unsafe { Gpu::open(self.as_inner().expose_provenance(), None, Arc::clone(&self))? };
        Ok(Opened(Cust { stream: self }, device))
    }
}

impl Stream for cust::stream::Stream {
    type Backend = Cust;

    fn __open(self) -> Result<Opened<Cust>> {
        Arc::new(self).__open()
    }
}

impl Queue<Cust> {
    /// The stream that it was made from.
    pub fn stream(&self) -> &Arc<cust::stream::Stream> {
        &self.backend.stream
    }
}

/// A buffer is only lent to cust. A `DeviceBuffer` counts on `cuMemFree` to wait for the work on it, which that does not do for memory
/// from a pool.
impl<T: DeviceCopy + Pod> Buffer<Cust, T> {
    /// The same items as a slice of cust's, with no copy. Your own kernels on them must be done, or on the buffer's own queue, when it
    /// is dropped.
    pub fn as_cust(&self) -> impl Deref<Target = DeviceSlice<T>> {
        // SAFETY: the items are borrowed for as long as the result, which only wraps the slice in order to say so.
        ManuallyDrop::new(unsafe {
            DeviceSlice::from_raw_parts(DevicePointer::from_raw(self.view().address()), self.len())
        })
    }

    /// The same for writing.
    pub fn as_cust_mut(&mut self) -> impl DerefMut<Target = DeviceSlice<T>> {
        ManuallyDrop::new(*self.as_cust())
    }
}

macro_rules! owned_memory {
    ($owner:ident, $len:expr) => {
        impl<'a, T: DeviceCopy + Pod> From<&'a $owner<T>> for View<'a, Cust, T> {
            fn from(memory: &'a $owner<T>) -> Self {
                // SAFETY: the owner is borrowed for as long as the view.
                unsafe { Self::from_raw(memory.as_device_ptr().as_raw(), $len(memory)) }
            }
        }

        impl<'a, T: DeviceCopy + Pod> From<&'a mut $owner<T>> for ViewMut<'a, Cust, T> {
            fn from(memory: &'a mut $owner<T>) -> Self {
                // SAFETY: the owner is borrowed exclusively for as long as the view.
                unsafe { Self::from_raw(memory.as_device_ptr().as_raw(), $len(&*memory)) }
            }
        }

        impl<T: DeviceCopy + Pod> Input<Cust, T> for $owner<T> {
            fn capacity(&self) -> usize {
                View::from(self).len()
            }

            fn __lend<'a>(&'a self, backend: &'a Cust, argument: &'static str) -> Result<Loan<'a>> {
                View::from(self).lend(backend, argument, false)
            }
        }

        impl<T: DeviceCopy + Pod> Output<Cust, T> for $owner<T> {
            fn __lend_mut<'a>(
                &'a mut self,
                backend: &'a Cust,
                argument: &'static str,
            ) -> Result<Loan<'a>> {
                View::from(&*self).lend(backend, argument, true)
            }
        }
    };
}

owned_memory!(DeviceBuffer, |buffer: &DeviceBuffer<T>| buffer.len());
owned_memory!(DeviceBox, |_| 1);
crate::memory::borrowed_temp! {
    impl Temp<Cust> for DeviceBuffer<u8>;
}
