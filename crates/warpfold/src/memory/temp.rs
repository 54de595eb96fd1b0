//! Temp storage: owned, or any borrowed bytes.

use super::{Allocation, Buffer, Loan, Output, ViewMut};
use crate::device::{Backend, Device};
use crate::{Error, Result};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use warpfold_kernels::memory::Temp as Layout;

/// Device memory that a run may use as it likes: a [`TempStorage`], or a [`Buffer`], a [`ViewMut`] or a
/// back end's own buffer of `u8`, with any content and alignment. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not temp storage of `{B}`",
    note = "get some from `Queue::temp_storage`, or lend writable device memory of `u8`"
)]
pub trait Temp<B: Backend> {
    #[doc(hidden)]
    fn __lend_temp<'a>(&'a mut self, backend: &'a B) -> Result<Loan<'a>>;
}

/// So that `&mut dyn Temp<B>` can pick the storage at run time.
impl<B: Backend, T: Temp<B> + ?Sized> Temp<B> for &mut T {
    fn __lend_temp<'a>(&'a mut self, backend: &'a B) -> Result<Loan<'a>> {
        T::__lend_temp(self, backend)
    }
}

/// Lets outputs of bytes serve as temp storage.
macro_rules! borrowed_temp {
    ($(impl$(<$generic:ident>)? Temp<$backend:ty> for $memory:ty;)*) => {$(
        impl$(<$generic: $crate::Backend>)? $crate::Temp<$backend> for $memory {
            fn __lend_temp<'a>(&'a mut self, backend: &'a $backend) -> Result<Loan<'a>> {
                Output::__lend_mut(self, backend, "temp")
            }
        }
    )*};
}
#[cfg(any(feature = "cust", feature = "cudarc-019"))]
pub(crate) use borrowed_temp;

borrowed_temp! {
    impl<B> Temp<B> for Buffer<B, u8>;
    impl<B> Temp<B> for ViewMut<'_, B, u8>;
}

/// Temp storage that belongs to one queue, from [`Queue::temp_storage`](crate::Queue::temp_storage).
///
/// It serves any plans of that queue in turn. Besides the bytes that were asked for, it has as many again of private
/// state, up to 64 MiB. Only kernels can write to that, and each leaves it ready for the next, which spares most
/// runs the fill that borrowed bytes need.
pub struct TempStorage<B> {
    /// The private state, then the scratch.
    allocation: Allocation,
    private_bytes: u64,
    bytes: usize,
    backend: PhantomData<B>,
}

impl<B: Backend> TempStorage<B> {
    /// The queue's stream fills the private state before any later work.
    pub(crate) fn new(device: &Arc<dyn Device>, bytes: usize) -> Result<Self> {
        let private_bytes = Layout::private_bytes(device.limits().state_bytes.min(bytes as u64));
        // SAFETY: the new allocation begins with these bytes.
        let zero = |device: &dyn Device, address| unsafe {
            device.fill(address, private_bytes as usize, 0)
        };
        let allocation = Allocation::new(device, bytes as u128 + u128::from(private_bytes), zero);
        let allocation = allocation.map_err(|error| match error {
            Error::OutOfMemory { .. } => Error::OutOfMemory { bytes: bytes as u128 },
            other => other,
        })?;
        Ok(Self { allocation, private_bytes, bytes, backend: PhantomData })
    }

    /// The size that it was made with.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl<B: fmt::Debug> fmt::Debug for TempStorage<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TempStorage").field("bytes", &self.bytes).finish()
    }
}

impl<B> TempStorage<B> {
    /// The same storage with another back end in its type.
    pub(crate) fn relabelled<C>(self) -> TempStorage<C> {
        let Self { allocation, private_bytes, bytes, .. } = self;
        TempStorage { allocation, private_bytes, bytes, backend: PhantomData }
    }
}

impl<B: Backend> Temp<B> for TempStorage<B> {
    fn __lend_temp<'a>(&'a mut self, _: &'a B) -> Result<Loan<'a>> {
        let whole = Loan::new(self.allocation.address, self.private_bytes as usize + self.bytes);
        Ok(Loan { owner: Some(&self.allocation), private_bytes: self.private_bytes, ..whole })
    }
}
