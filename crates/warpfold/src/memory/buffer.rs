//! Device memory that warpfold owns.

use super::{Input, Loan, Output, View, ViewMut};
use crate::backend::device::{Device, Entered};
use crate::{Backend, Error, Result};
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
    /// Allocates `bytes` and has `fill` write them, or the part that needs it, before it returns.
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
    fn lend<'a>(&'a self, _: &'a B, _: &'static str) -> Result<Loan<'a>> {
        Ok(self.loan())
    }
}

impl<B: Backend, T: Pod> Output<B, T> for Buffer<B, T> {
    fn lend_mut<'a>(&'a mut self, _: &'a B, _: &'static str) -> Result<Loan<'a>> {
        Ok(self.loan())
    }
}

/// Temp storage that belongs to one queue, from [`Queue::temp_storage`](crate::Queue::temp_storage).
///
/// It serves any plans of that queue in turn. Any other device bytes serve as well, whatever their content
/// and alignment, but a reduce then pays for a fill before its kernel.
#[derive(Debug)]
pub struct TempStorage<B> {
    allocation: Allocation,
    bytes: usize,
    backend: PhantomData<B>,
}

impl<B: Backend> TempStorage<B> {
    /// The header is private to kernels that leave it zero, as it starts. It holds the mailbox of any reduce
    /// whose totals have up to 16 bytes.
    pub(crate) const HEADER_BYTES: usize = 16 << 10;

    pub(crate) fn new(device: &Arc<dyn Device>, bytes: usize) -> Result<Self> {
        // SAFETY: the header is the start of the new allocation.
        let zero_header =
            |device: &dyn Device, address| unsafe { device.zero(address, Self::HEADER_BYTES) };
        let allocation =
            Allocation::new(device, bytes as u128 + Self::HEADER_BYTES as u128, zero_header);
        let allocation = allocation.map_err(|error| match error {
            Error::OutOfMemory { .. } => Error::OutOfMemory { bytes: bytes as u128 },
            other => other,
        })?;
        Ok(Self { allocation, bytes, backend: PhantomData })
    }

    /// The size that it was made with.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl<B: Backend> Output<B, u8> for TempStorage<B> {
    fn lend_mut<'a>(&'a mut self, _: &'a B, _: &'static str) -> Result<Loan<'a>> {
        let body = Loan::new(self.allocation.address + Self::HEADER_BYTES as u64, self.bytes);
        Ok(Loan { owner: Some(&self.allocation), has_header: true, ..body })
    }
}
