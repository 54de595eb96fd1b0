//! Items that warpfold owns.

use super::{Allocation, Input, Loan, Output, View, ViewMut, describe};
use crate::Result;
use crate::device::Backend;
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;

/// Items in device memory, from [`Queue::alloc`](crate::Queue::alloc) or
/// [`Queue::upload`](crate::Queue::upload).
///
/// Any queue of the same context can use it. Dropping it waits for any other queue that has, and its memory goes back
/// to the pool once the work of its own queue is done.
pub struct Buffer<B, T> {
    allocation: Allocation,
    len: usize,
    marker: PhantomData<fn() -> (B, T)>,
}

impl<B: Backend, T: Pod> Buffer<B, T> {
    pub(crate) fn new(allocation: Allocation, len: usize) -> Self {
        Self { allocation, len, marker: PhantomData }
    }

    /// Keeps the first `len` items, or all if it has fewer. The memory of the rest stays allocated.
    #[must_use]
    pub fn truncated(self, len: usize) -> Self {
        Self { len: self.len.min(len), ..self }
    }

    /// Gives up the memory, with all work on it in the order of the `queue`, and returns its address.
    #[cfg(feature = "cudarc-019")]
    pub(crate) fn leak(self, queue: &crate::Queue<B>) -> Result<u64> {
        self.allocation.leak(&queue.device)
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
        unsafe { View::of(&self.allocation, self.len) }
    }

    /// Borrows the items for writing.
    pub fn view_mut(&mut self) -> ViewMut<'_, B, T> {
        // SAFETY: the buffer is borrowed exclusively for as long as the view.
        unsafe { self.view().writable() }
    }
}

impl<B: fmt::Debug, T: fmt::Debug> fmt::Debug for Buffer<B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe::<T>(f, "Buffer", self.len)
    }
}

impl<B: Backend, T: Pod> Input<B, T> for Buffer<B, T> {
    fn capacity(&self) -> usize {
        self.len
    }

    fn __lend<'a>(&'a self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        self.view().lend(backend, argument, false)
    }
}

impl<B: Backend, T: Pod> Output<B, T> for Buffer<B, T> {
    fn __lend_mut<'a>(&'a mut self, backend: &'a B, argument: &'static str) -> Result<Loan<'a>> {
        self.view().lend(backend, argument, true)
    }
}
