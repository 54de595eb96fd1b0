//! Arrays in a block's shared memory, and the carver that places them.

use super::pointer::SharedPointer;
use crate::arch::{shared, warp};
use bytemuck::Pod;

/// An array in shared memory. It starts as garbage.
#[derive(Clone, Copy)]
pub struct Shared<T> {
    start: SharedPointer<T>,
    len: u32,
}

impl<T: Pod> Shared<T> {
    pub(crate) fn len(self) -> u32 {
        self.len
    }

    pub(crate) fn start(self) -> SharedPointer<T> {
        self.start
    }

    /// The same bytes, as the whole items of another type that they hold.
    pub(crate) fn cast<U: Pod>(self) -> Shared<U> {
        Shared {
            start: self.start.cast(),
            len: self.len * size_of::<T>() as u32 / size_of::<U>() as u32,
        }
    }

    /// The `len` items from `first` on, which must be a multiple of 16 bytes.
    pub(crate) fn part(self, first: u32, len: u32) -> Self {
        assert!(first + len <= self.len && (first * size_of::<T>() as u32).is_multiple_of(16));
        Self { start: self.start.add(first), len }
    }

    /// Item `index`, or the last one if the array is too short for it.
    #[track_caller]
    pub(crate) fn nearest(self, index: u32) -> T {
        assert!(self.len != 0);
        // SAFETY: the item is in the array.
        unsafe { self.start.add(index.min(self.len - 1)).read() }
    }

    /// Writes an item, unless the array is too short for it.
    #[track_caller]
    pub(crate) fn set(self, index: u32, item: T) {
        if index < self.len {
            // SAFETY: the item is in the array.
            unsafe { self.start.add(index).write(item) }
        }
    }
}

/// Places a kernel's arrays in shared memory, each at a multiple of 16 bytes.
///
/// A kernel has one function that carves. The host runs it to size the launch, and each thread to find the
/// arrays, so the two cannot disagree.
pub struct SharedCarver {
    next: u32,
    /// How far any that were taken [briefly](Self::briefly) reach.
    end: u32,
    warp: u32,
    warps: u32,
}

impl SharedCarver {
    /// The carver of the running thread.
    pub(crate) fn of_thread() -> Self {
        Self { next: shared::base(), end: 0, warp: warp::index(), warps: warp::count() }
    }

    /// How much `carve` takes in a block of `warps`.
    pub(crate) fn bytes<R>(warps: u32, carve: impl FnOnce(&mut Self) -> R) -> u32 {
        let mut carver = Self { next: 0, end: 0, warp: 0, warps };
        carve(&mut carver);
        carver.next.max(carver.end)
    }

    /// The warps of the block.
    pub(crate) fn warps(&self) -> u32 {
        self.warps
    }

    /// An array for the whole block.
    pub(crate) fn take<T: Pod>(&mut self, len: u32) -> Shared<T> {
        self.take_one_of(0, 1, len)
    }

    /// The same for each warp. Returns that of the caller's.
    pub(crate) fn take_for_each_warp<T: Pod>(&mut self, len: u32) -> Shared<T> {
        self.take_one_of(self.warp, self.warps, len)
    }

    /// Arrays for a time when those that follow are not in use, in the same memory.
    pub(crate) fn briefly<R>(&mut self, take: impl FnOnce(&mut Self) -> R) -> R {
        let (before, taken) = (self.next, take(self));
        (self.next, self.end) = (before, self.end.max(self.next));
        taken
    }

    /// An array with one item for each warp.
    pub(crate) fn take_by_warp<T: Pod>(&mut self) -> Shared<T> {
        self.take(self.warps)
    }

    fn take_one_of<T: Pod>(&mut self, index: u32, arrays: u32, len: u32) -> Shared<T> {
        let bytes = (len * size_of::<T>() as u32 + 15) & !15;
        let start = SharedPointer::at(self.next + index * bytes);
        self.next += arrays * bytes;
        Shared { start, len }
    }
}
