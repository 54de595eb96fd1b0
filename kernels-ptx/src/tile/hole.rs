//! An input that an expression can stand in for.
//!
//! A kernel reads a *hole* as it does any array, but its loads carry a mark. As shipped, they are plain loads. For an expression
//! the host pastes code over them, and passes a span at a made-up address, from which that code tells the row. So one kernel
//! serves both, with the same tuning.

use super::{Counted, Source};
use crate::arch::{hole, thread};
use crate::memory::{LINE, Span, strided, widest_access};
use bytemuck::Pod;

/// Input `N` of a kernel.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Hole<T, const N: u32 = 0>(pub Span<T>);

/// Which of some consecutive items take part. Only the filter of an expression drops any, and those read as zero.
#[derive(Clone, Copy)]
pub struct Kept(pub(crate) u32);

impl Kept {
    /// What an input without a filter gives. ptxas folds away all that tests it.
    pub(crate) const ALL: Self = Self(u32::MAX);

    pub(crate) fn has(self, item: usize) -> bool {
        self.0 >> item & 1 != 0
    }

    pub(crate) fn has_any(self) -> bool {
        self.0 != 0
    }

    /// These first few, and then some `more` from that `item` on. Only pixels of several channels come in vectors of more
    /// than 32 items, and they take no filter.
    pub(crate) fn followed_by(self, item: u32, more: Self) -> Self {
        Self(self.0 & !u32::MAX.unbounded_shl(item) | more.0.unbounded_shl(item))
    }

    /// Whether they are from an input with a filter, which sets no bit past its items.
    pub(crate) fn is_filtered(self) -> bool {
        self.0 != u32::MAX
    }
}

impl<T: Pod> Counted<Span<T>> {
    /// The same items, as input `N` of a kernel.
    pub fn hole<const N: u32>(self) -> Counted<Hole<T, N>> {
        Counted { source: Hole(self.source), count: self.count }
    }
}

impl<T: Pod, const N: u32> Hole<T, N> {
    /// Reads whole items, `width` bytes at a time.
    ///
    /// # Safety
    ///
    /// They must be in the span, and aligned to that.
    #[inline(always)]
    #[track_caller]
    unsafe fn read_at(&self, (first, offset): (u64, u32), into: &mut [T], width: usize) -> Kept {
        let (address, bytes) =
            (self.0.start().offset(first, offset).address, bytemuck::cast_slice_mut::<_, u8>(into));
        let mut kept = Kept::ALL;
        for start in (0..bytes.len() / width).map(|piece| piece * width) {
            // SAFETY: the caller's promise.
            let own =
                unsafe { hole::read::<N>(address + start as u64, &mut bytes[start..][..width]) };
            kept = kept.followed_by((start / size_of::<T>()) as u32, Kept(own));
        }
        kept
    }

    /// Expressions give numbers.
    const MAY_BE_FILLED: bool = matches!(size_of::<T>(), 1 | 2 | 4 | 8);
}

impl<T: Pod, const N: u32> Source for Hole<T, N> {
    type Item = T;
    const ALIGNS: bool = Span::<T>::ALIGNS;

    fn items(&self) -> u64 {
        self.0.len()
    }

    fn part(self, first: u64, len: u64) -> Self {
        Self(self.0.part(first, len))
    }

    fn phase(&self) -> u32 {
        self.0.phase()
    }

    fn is_aligned(&self, first: u64, width: u32) -> bool {
        self.0.is_aligned(first, width)
    }

    fn prefetch_among(&self, own: impl Fn() -> u32, threads: impl Fn() -> u32) {
        let bytes = self.0.len() as u32 * size_of::<T>() as u32;
        for offset in strided(own() * LINE, bytes, threads() * LINE) {
            thread::keep_rolled();
            // SAFETY: the byte is in the span.
            unsafe { hole::prefetch::<N>(self.0.address() + u64::from(offset)) }
        }
    }

    fn prefetch_item(&self, index: u64) {
        if index < self.0.len() {
            // SAFETY: the item is in the span.
            unsafe { hole::prefetch::<N>(self.0.start().add(index).address) }
        }
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn read(&self, first: u64, offset: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.read_kept(first, offset).0 }
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn read_kept(&self, first: u64, offset: u32) -> (T, Kept) {
        let (mut item, width) = ([T::zeroed()], widest_access(align_of::<T>()));
        // SAFETY: the caller's promise puts the item in the span.
        unsafe {
            if !Self::MAY_BE_FILLED {
                return self.0.read_kept(first, offset);
            }
            let kept = self.read_at((first, offset), &mut item, width);
            (item[0], kept)
        }
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn read_vector(&self, first: u64, offset: u32, into: &mut [T]) -> Kept {
        // SAFETY: the caller's promise puts the items in the span, and aligns them to this access.
        unsafe {
            if !Self::MAY_BE_FILLED {
                return self.0.read_vector(first, offset, into);
            }
            self.read_at((first, offset), into, widest_access(size_of_val(into)))
        }
    }
}
