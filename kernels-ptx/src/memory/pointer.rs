//! Unchecked, typed addresses, for the collectives whose bounds follow from their own arithmetic.

use crate::arch::{global, shared};
use bytemuck::{Pod, bytes_of, bytes_of_mut};
use core::marker::PhantomData;

/// The widest access, up to 16 bytes, that tiles `bytes`.
pub(crate) const fn widest_access(bytes: usize) -> usize {
    1 << (bytes | 16).trailing_zeros()
}

/// The address of a `T` in global memory.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct Global<T> {
    pub(crate) address: u64,
    item: PhantomData<T>,
}

impl<T: Pod> Global<T> {
    pub(crate) const fn at(address: u64) -> Self {
        Self { address, item: PhantomData }
    }

    pub(crate) const fn cast<U: Pod>(self) -> Global<U> {
        Global::at(self.address)
    }

    pub(crate) fn add(self, items: u64) -> Self {
        Self::at(self.address.wrapping_add(items.wrapping_mul(size_of::<T>() as u64)))
    }

    /// `add(first + offset)`, for many offsets from one `first`.
    pub(crate) fn offset(self, first: u64, offset: u32) -> Self {
        Self::at(global::anchor(self.add(first).address)).add(offset.into())
    }

    /// # Safety
    ///
    /// The address must be that of an aligned `T` which the launch may read.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn read(self) -> T {
        let mut item = T::zeroed();
        if size_of::<T>() > 0 {
            let width = widest_access(align_of::<T>());
            // SAFETY: the caller's promise.
            unsafe { global::read(self.address, bytes_of_mut(&mut item), width) };
        }
        item
    }

    /// # Safety
    ///
    /// The address must be that of an aligned `T` which the launch may write.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn write(self, item: T) {
        if size_of::<T>() > 0 {
            // SAFETY: the caller's promise.
            unsafe { global::write(self.address, bytes_of(&item), widest_access(align_of::<T>())) }
        }
    }
}

/// The address of a `T` in the block's shared memory. Arrays there start at multiples of 16 bytes, so an
/// item is aligned to the widest access that tiles it.
#[derive(Clone, Copy)]
pub(crate) struct SharedPointer<T> {
    pub(crate) address: u32,
    item: PhantomData<T>,
}

impl<T: Pod> SharedPointer<T> {
    pub(super) const fn at(address: u32) -> Self {
        Self { address, item: PhantomData }
    }

    pub(crate) fn cast<U: Pod>(self) -> SharedPointer<U> {
        SharedPointer::at(self.address)
    }

    pub(crate) fn add(self, items: u32) -> Self {
        Self::at(self.address.wrapping_add(items.wrapping_mul(size_of::<T>() as u32)))
    }

    /// `add(1)` for one arm of a branch.
    pub(crate) fn next(self) -> Self {
        Self::at(shared::advance(self.address, size_of::<T>() as u32))
    }

    /// # Safety
    ///
    /// The item must lie in a [`Shared`](super::Shared) array.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn read(self) -> T {
        let mut item = T::zeroed();
        if size_of::<T>() > 0 {
            let width = widest_access(size_of::<T>());
            // SAFETY: the caller's promise.
            unsafe { shared::read(self.address, bytes_of_mut(&mut item), width) };
        }
        item
    }

    /// # Safety
    ///
    /// As for [`Self::read`].
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn write(self, item: T) {
        if size_of::<T>() > 0 {
            // SAFETY: the caller's promise.
            unsafe { shared::write(self.address, bytes_of(&item), widest_access(size_of::<T>())) }
        }
    }
}
