//! Device memory that warpfold owns.

use super::{Input, Loan, Output, View, ViewMut};
use crate::device::{Backend, Device, Entered};
use crate::{Error, Result};
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// Bytes on a device, freed once its stream is done with them.
pub(crate) struct Allocation {
    pub(crate) device: Arc<dyn Device>,
    pub(crate) address: u64,
}

impl Allocation {
    /// Allocates `bytes` and has `fill` write them before it returns.
    pub(crate) fn new(
        device: &Arc<dyn Device>,
        bytes: u128,
        fill: impl FnOnce(&dyn Device, u64) -> Result<()>,
    ) -> Result<Self> {
        let entered = Entered::new(&**device)?;
        entered.check_may_wait()?;
        // No device has more, and the driver calls sizes near 2^64 invalid rather than too large.
        if bytes > 1 << 48 {
            return Err(Error::OutOfMemory { bytes });
        }
        let allocation =
            Self { device: Arc::clone(device), address: entered.allocate(bytes as usize)? };
        if bytes != 0 {
            fill(&*entered, allocation.address)?;
            entered.synchronize()?;
        }
        Ok(allocation)
    }

    pub(crate) fn zeroed(device: &Arc<dyn Device>, bytes: u128) -> Result<Self> {
        // SAFETY: these are the bytes of the new allocation.
        Self::new(device, bytes, |device, address| unsafe { device.zero(address, bytes as usize) })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // A destroyed context took its memory along.
        if let Ok(device) = Entered::new(&*self.device) {
            // SAFETY: the address is from `allocate`, and no loan outlives `self`.
            unsafe { device.free(self.address) }
        }
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.address)
    }
}

/// Items in device memory, from [`Queue::alloc`](crate::Queue::alloc) or
/// [`Queue::upload`](crate::Queue::upload).
///
/// Any queue of the same context can use it. Dropping it waits for the queue that made it.
#[derive(Debug)]
pub struct Buffer<B, T> {
    allocation: Allocation,
    len: usize,
    marker: PhantomData<fn() -> (B, T)>,
}

impl<B: Backend, T: Pod> Buffer<B, T> {
    pub(crate) fn new(allocation: Allocation, len: usize) -> Self {
        Self { allocation, len, marker: PhantomData }
    }

    /// Keeps the first `len` items. The memory of the rest stays allocated.
    pub(crate) fn truncated(self, len: u64) -> Self {
        Self { len: self.len.min(len as usize), ..self }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Borrows the items, to take a part of them or their address.
    pub fn view(&self) -> View<'_, B, T> {
        // SAFETY: the allocation holds these items and is borrowed for as long as the view.
        unsafe { View::from_raw(self.allocation.address, self.len) }
    }

    /// Borrows the items for writing.
    pub fn view_mut(&mut self) -> ViewMut<'_, B, T> {
        // SAFETY: the allocation holds these items and is borrowed exclusively for as long as the view.
        unsafe { ViewMut::from_raw(self.allocation.address, self.len) }
    }

    fn loan(&self) -> Loan<'_> {
        Loan { owner: Some(&self.allocation), ..self.view().loan() }
    }
}

impl<B: Backend, T: Pod> Input<B, T> for Buffer<B, T> {
    fn capacity(&self) -> usize {
        self.len
    }

    fn __lend<'a>(&'a self, _: &'a B, _: &'static str) -> Result<Loan<'a>> {
        Ok(self.loan())
    }
}

impl<B: Backend, T: Pod> Output<B, T> for Buffer<B, T> {
    fn __lend_mut<'a>(&'a mut self, _: &'a B, _: &'static str) -> Result<Loan<'a>> {
        Ok(self.loan())
    }
}
