//! cust's streams and buffers.
//!
//! `DeviceSlice` is left out: it is `Copy` and has no lifetime, so it proves neither that its memory is
//! allocated nor that it is not shared. A sub-range is a [`View`], and a bare slice needs `from_raw`.

use super::cuda::Gpu;
use super::{Backend, Stream};
use crate::device::{Adapter, Opened};
use crate::memory::Loan;
use crate::{Input, Output, Result, View, ViewMut};
use bytemuck::Pod;
use cust::memory::{DeviceBox, DeviceBuffer, DeviceCopy};
use std::sync::Arc;

/// The back end of cust 0.3.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cust;

impl Adapter for Cust {}
impl Backend for Cust {}

impl Stream for Arc<cust::stream::Stream> {
    type Backend = Cust;

    fn __open(self) -> Result<Opened<Cust>> {
        // SAFETY: the `Arc` keeps the stream alive.
        Ok(Opened(Cust, unsafe { Gpu::open(self.as_inner().expose_provenance(), None, self)? }))
    }
}

impl Stream for cust::stream::Stream {
    type Backend = Cust;

    fn __open(self) -> Result<Opened<Cust>> {
        Arc::new(self).__open()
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

            fn __lend<'a>(&'a self, _: &'a Cust, _: &'static str) -> Result<Loan<'a>> {
                Ok(View::from(self).loan())
            }
        }

        impl<T: DeviceCopy + Pod> Output<Cust, T> for $owner<T> {
            fn __lend_mut<'a>(&'a mut self, _: &'a Cust, _: &'static str) -> Result<Loan<'a>> {
                Ok(View::from(&*self).loan())
            }
        }
    };
}

owned_memory!(DeviceBuffer, |buffer: &DeviceBuffer<T>| buffer.len());
owned_memory!(DeviceBox, |_| 1);
crate::memory::borrowed_temp! {
    impl Temp<Cust> for DeviceBuffer<u8>;
}
