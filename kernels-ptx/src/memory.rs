//! Typed addresses in global and shared memory.

use crate::arch::{global, shared, thread};
use bytemuck::Pod;
use core::marker::PhantomData;

/// The widest access, up to 16 bytes, that tiles `bytes`.
pub(crate) const fn widest_access(bytes: usize) -> usize {
    1 << (bytes | 16).trailing_zeros()
}

/// The address of a `T` in global memory.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Global<T> {
    /// The address itself.
    pub address: u64,
    item: PhantomData<T>,
}

impl<T: Pod> Global<T> {
    /// An address that is never used.
    pub const NULL: Self = Self::at(0);

    /// Gives `address` a type.
    pub const fn at(address: u64) -> Self {
        Self { address, item: PhantomData }
    }

    /// The same address with another type.
    pub const fn cast<U: Pod>(self) -> Global<U> {
        Global::at(self.address)
    }

    pub(crate) fn add(self, items: u64) -> Self {
        Self::at(self.address.wrapping_add(items.wrapping_mul(size_of::<T>() as u64)))
    }

    /// # Safety
    ///
    /// The address must be that of an aligned `T` which the launch may read.
    #[inline(always)]
    pub(crate) unsafe fn read(self) -> T {
        let mut item = T::zeroed();
        if size_of::<T>() > 0 {
            // SAFETY: the caller's promise.
            unsafe {
                global::read(
                    self.address,
                    bytemuck::bytes_of_mut(&mut item),
                    widest_access(align_of::<T>()),
                )
            };
        }
        item
    }

    /// # Safety
    ///
    /// The address must be that of an aligned `T` which the launch may write.
    #[inline(always)]
    pub(crate) unsafe fn write(self, item: T) {
        if size_of::<T>() > 0 {
            // SAFETY: the caller's promise.
            unsafe {
                global::write(
                    self.address,
                    bytemuck::bytes_of(&item),
                    widest_access(align_of::<T>()),
                )
            }
        }
    }
}

/// The address of a `T` in the block's shared memory. Arrays there start at multiples of 16 bytes.
#[derive(Clone, Copy)]
pub struct Shared<T> {
    pub(crate) address: u32,
    item: PhantomData<T>,
}

impl<T: Pod> Shared<T> {
    pub(crate) fn base() -> Self {
        Self { address: shared::base(), item: PhantomData }
    }

    pub(crate) fn add(self, items: u32) -> Self {
        Self {
            address: self.address.wrapping_add(items.wrapping_mul(size_of::<T>() as u32)),
            ..self
        }
    }

    /// `add(1)` for one arm of a branch.
    pub(crate) fn next(self) -> Self {
        Self { address: shared::advance(self.address, size_of::<T>() as u32), ..self }
    }

    pub(crate) fn cast<U>(self) -> Shared<U> {
        Shared { address: self.address, item: PhantomData }
    }

    /// # Safety
    ///
    /// The item must lie in an array within the launch's shared memory.
    #[inline(always)]
    pub(crate) unsafe fn read(self) -> T {
        let mut item = T::zeroed();
        if size_of::<T>() > 0 {
            // SAFETY: the caller's promise; items of an array that starts at 16 bytes are this aligned.
            unsafe {
                shared::read(
                    self.address,
                    bytemuck::bytes_of_mut(&mut item),
                    widest_access(size_of::<T>()),
                )
            };
        }
        item
    }

    /// # Safety
    ///
    /// As for [`Self::read`].
    #[inline(always)]
    pub(crate) unsafe fn write(self, item: T) {
        // SAFETY: as in `read`.
        unsafe {
            shared::write(self.address, bytemuck::bytes_of(&item), widest_access(size_of::<T>()))
        }
    }
}

/// Items in global memory. A kernel is launched only with spans that it may read, and with output
/// spans that it may write, so checked access to them is safe.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Span<T> {
    /// The first item.
    pub start: Global<T>,
    /// How many there are.
    pub len: u64,
}

impl<T: Pod> Span<T> {
    /// No items.
    pub const EMPTY: Self = Self { start: Global::NULL, len: 0 };

    /// As many items of another type as the same bytes hold. One size must divide the other.
    pub fn cast<U: Pod>(self) -> Span<U> {
        let len = match (size_of::<T>() as u64, size_of::<U>() as u64) {
            (from, into) if from < into => self.len / (into / from),
            (from, into) => self.len * (from / into),
        };
        Span { start: self.start.cast(), len }
    }

    pub(crate) fn get(self, index: u64) -> Option<T> {
        // SAFETY: the item is in the span.
        (index < self.len).then(|| unsafe { self.start.add(index).read() })
    }

    /// Writes an item of an output, unless the output is too short for it.
    pub(crate) fn set(self, index: u64, item: T) {
        if index < self.len {
            // SAFETY: the item is in the span.
            unsafe { self.start.add(index).write(item) }
        }
    }

    /// As much of `len` items from `first` on as lies in the span.
    pub fn part(self, first: u64, len: u64) -> Self {
        Self { start: self.start.add(first), len: self.len.saturating_sub(first).min(len) }
    }

    /// Has the block start to bring a [`Self::part`] of less than 4 GiB into L2.
    pub(crate) fn prefetch_part(self, first: u64, len: u64) {
        const LINE: u32 = 128;
        let part = self.part(first, len);
        let bytes = part.len as u32 * size_of::<T>() as u32;
        for offset in strided(thread::index() * LINE, bytes, thread::block_size() * LINE) {
            // SAFETY: the byte is in the span.
            unsafe { global::prefetch(part.start.address + u64::from(offset)) }
        }
    }
}

/// A kernel's input, whose length may be cut short by a count on the device.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Source<T> {
    /// The whole buffer.
    pub span: Span<T>,
    /// The count, or null.
    pub limit: Global<u64>,
}

impl Source<()> {
    /// Stands for a second input that a kernel does not have.
    pub const ABSENT: Self =
        Self { span: Span { start: Global::NULL, len: u64::MAX }, limit: Global::NULL };
}

impl<T: Pod> Source<T> {
    pub(crate) fn resolve(self) -> Span<T> {
        if size_of::<T>() == 0 || self.limit.address == 0 {
            return self.span;
        }
        // SAFETY: a limit that is not null is one of the launch's inputs.
        self.span.part(0, unsafe { self.limit.read() })
    }
}

/// `(start..end).step_by(step)` without the division that it begins with.
pub(crate) fn strided<N>(start: N, end: N, step: N) -> impl Iterator<Item = N>
where
    N: Copy + PartialOrd + core::ops::Add<Output = N>,
{
    let mut next = start;
    core::iter::from_fn(move || {
        let current = next;
        (current < end).then(|| {
            next = current + step;
            current
        })
    })
}
