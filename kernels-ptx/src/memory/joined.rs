//! Several short spans that are read as if they lay in a row.

use super::{Global, LINE, Span, strided};
use crate::arch::{global, thread};
use bytemuck::Pod;
use core::array::from_fn;
use core::ops::Range;

/// `N` spans in a row, of less than 4 GiB together. A *place* counts items from the start of the first.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Joined<T, const N: usize> {
    /// For each span, where place 0 would be if all places were its own.
    origins: [Global<T>; N],
    ends: [u32; N],
}

impl<T: Pod, const N: usize> Joined<T, N> {
    #[inline(always)]
    pub(crate) fn new(spans: [Span<T>; N]) -> Self {
        let start = |i: usize| (0..i).map(|earlier| spans[earlier].len() as u32).sum::<u32>();
        Self {
            origins: from_fn(|i| spans[i].start().add(u64::from(start(i)).wrapping_neg())),
            ends: from_fn(|i| start(i + 1)),
        }
    }

    /// The place after the last of each span.
    pub(crate) fn ends(&self) -> [u32; N] {
        self.ends
    }

    pub(crate) fn len(&self) -> u32 {
        self.ends[N - 1]
    }

    /// The same bytes as items of another type.
    ///
    /// # Safety
    ///
    /// Each span must be aligned for those, and hold a whole number of them.
    #[inline(always)]
    pub(crate) unsafe fn cast<U: Pod>(&self) -> Joined<U, N> {
        Joined {
            origins: from_fn(|i| self.origins[i].cast()),
            ends: from_fn(|i| self.ends[i] * size_of::<T>() as u32 / size_of::<U>() as u32),
        }
    }

    #[inline(always)]
    fn origin(&self, place: u32) -> Global<T> {
        // An `if` would choose between the fields' addresses, and so force them into local memory.
        let later = |origin, i: usize| {
            core::hint::select_unpredictable(
                place < self.ends[i - 1],
                origin,
                self.origins[i].address,
            )
        };
        Global::at((1..N).fold(self.origins[0].address, later))
    }

    /// The item at `place`, or the last one.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn near(&self, place: u32) -> T {
        assert!(self.len() != 0);
        let place = place.min(self.len() - 1);
        // SAFETY: the place is in the span whose origin this is.
        unsafe { self.origin(place).add(place.into()).read() }
    }

    /// Whether all these `places` are in one span.
    #[inline(always)]
    pub(crate) fn is_unbroken(&self, places: Range<u32>) -> bool {
        let is_beside = |i: usize| (self.ends[i] <= places.start) | (places.end <= self.ends[i]);
        (0..N - 1).fold(places.end <= self.len(), |all, i| all & is_beside(i))
    }

    /// The item at `first + offset`.
    ///
    /// # Safety
    ///
    /// The places from `first` to there must be [unbroken](Self::is_unbroken).
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn read(&self, first: u32, offset: u32) -> T {
        // SAFETY: the caller's promise puts the item in the span that has `first`.
        unsafe { self.origin(first).offset(first.into(), offset).read() }
    }

    /// Has the block start to bring nearly all into L2.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        // SAFETY: any span is one of bytes.
        let bytes = unsafe { self.cast::<u8>() };
        for place in strided(thread::index() * LINE, bytes.len(), thread::block_size() * LINE) {
            thread::keep_rolled();
            // SAFETY: the byte is in the span whose origin this is.
            unsafe { global::prefetch(bytes.origin(place).add(place.into()).address) }
        }
    }
}
