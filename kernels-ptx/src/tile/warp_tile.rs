//! Where a warp tile lies in its input, for kernels that must know every item's place in the order.

use super::{Flags, Shape, Source};
use crate::arch::math;
use crate::arch::warp::{LANES, lane};
use core::marker::PhantomData;
use core::ops::Range;

/// The places of one warp tile, of which `first..end` hold items. The others are *gaps*.
///
/// Places are counted from `lead` items before the input, so that vectors are aligned wherever the input
/// starts. So an input's first warp tile may begin with gaps, and its last may end with some.
pub struct WarpTile<S> {
    /// The index of the item at place 0, wrapping below zero.
    origin: u64,
    first: u32,
    end: u32,
    /// The length of the input.
    len: u64,
    shape: PhantomData<S>,
}

impl<S: Shape> WarpTile<S> {
    /// The warp tile whose place 0 has the index `origin` in an input of `len` items.
    ///
    /// # Safety
    ///
    /// `places` must not be empty, must begin within the first vector and end within the shape, and their indices must
    /// be below `len`.
    pub(crate) unsafe fn new(origin: u64, places: Range<u32>, len: u64) -> Self {
        Self { origin, first: places.start, end: places.end, len, shape: PhantomData }
    }

    /// Warp tile `index` of `source`, if it has an item.
    #[inline(always)]
    pub(crate) fn of(source: &impl Source, index: u64) -> Option<Self> {
        let (lead, len) = (Self::lead(source), source.items());
        let (start, first) = (index * u64::from(S::ITEMS), if index == 0 { lead } else { 0 });
        let end = (len + u64::from(lead)).saturating_sub(start).min(S::ITEMS.into()) as u32;
        // SAFETY: those are the places whose indices are below the length, and the lead is less than a vector.
        (first < end)
            .then(|| unsafe { Self::new(start.wrapping_sub(lead.into()), first..end, len) })
    }

    /// The gaps that align the vectors of `source`.
    pub(crate) fn lead(source: &impl Source) -> u32 {
        source.items_to_alignment(S::WIDTH).wrapping_neg() % S::WIDTH
    }

    pub(crate) fn origin(&self) -> u64 {
        self.origin
    }

    pub(crate) fn input_len(&self) -> u64 {
        self.len
    }

    /// The places that hold items.
    pub(crate) fn places(&self) -> Range<u32> {
        self.first..self.end
    }

    /// Whether it has no gaps.
    pub(crate) fn is_whole(&self) -> bool {
        self.end - self.first == S::ITEMS
    }

    /// Whether the last place holds an item.
    pub(crate) fn is_filled(&self) -> bool {
        self.end == S::ITEMS
    }

    /// Whether it has the first item of the input.
    pub(crate) fn begins_input(&self) -> bool {
        self.origin.wrapping_add(self.first.into()) == 0
    }

    /// Whether it has the last item of the input.
    pub(crate) fn ends_input(&self) -> bool {
        self.origin.wrapping_add(self.end.into()) == self.len
    }

    /// [`Shape::vector_start`] for the paths that few warp tiles take. The optimiser cannot hoist it out of a
    /// loop over tiles, where it would hold registers all the time.
    pub(crate) fn rare_vector_start() -> impl Fn(u32) -> u32 {
        let first = math::opaque(S::vector_start(0));
        move |v| first + v * LANES * S::WIDTH
    }

    /// Flags the first item of the input, which is always in lane 0's first vector.
    pub(crate) fn first_of_input(&self) -> Flags {
        let is_here = lane() == 0 && self.begins_input();
        Flags::from_vectors::<S>(|v| u32::from(v == 0 && is_here) << self.first)
    }

    /// Flags one place, if the warp tile has it.
    pub(crate) fn place(place: u32) -> Flags {
        let vector_start = Self::rare_vector_start();
        Flags::from_vectors::<S>(|v| 1 << place.wrapping_sub(vector_start(v)).min(S::WIDTH))
    }

    fn places_below(bound: u32) -> Flags {
        let vector_start = Self::rare_vector_start();
        Flags::from_vectors::<S>(|v| (1 << bound.saturating_sub(vector_start(v)).min(S::WIDTH)) - 1)
    }

    /// Flags the places without an item.
    pub(crate) fn gaps(&self) -> Flags {
        if self.is_whole() {
            return Flags::NONE;
        }
        let (before, through) = (Self::places_below(self.first), Self::places_below(self.end));
        Flags::from_vectors::<S>(|v| before.vector(v) | !through.vector(v))
    }

    /// Clears the flags of the gaps.
    pub(crate) fn trim(&self, flags: Flags) -> Flags {
        if self.is_whole() {
            return flags;
        }
        let gaps = self.gaps();
        flags & Flags::from_vectors::<S>(|v| !gaps.vector(v))
    }
}
