//! One value from the parts of a block's threads.

use crate::arch::thread;
use crate::memory::{Shared, SharedCarver};
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// The shared memory of a block-wide reduction. A barrier must come before it is used again.
#[derive(Clone, Copy)]
pub struct Reduce<T> {
    present: Shared<u32>,
    parts: Shared<T>,
}

impl<T: Pod> Reduce<T> {
    /// The most warps that it takes.
    pub(crate) const MOST_WARPS: u32 = 16;

    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        Self { present: carver.take(Self::MOST_WARPS), parts: carver.take(Self::MOST_WARPS) }
    }

    /// Combines the threads' parts in thread order. Only the first `warps` have any. Thread 0 gets the result.
    pub(crate) fn reduce(
        self,
        part: Option<T>,
        warps: u32,
        neutral: Option<T>,
        combine: impl Fn(T, T) -> T,
    ) -> Option<T> {
        self.combine_warps(warp::reduce(part, LANES, neutral, &combine), warps, neutral, combine)
    }

    /// The same, given each warp's `part` in its lane 0. With one warp, that is the result in each.
    #[inline(always)]
    pub(crate) fn combine_warps(
        self,
        part: Option<T>,
        warps: u32,
        neutral: Option<T>,
        combine: impl Fn(T, T) -> T,
    ) -> Option<T> {
        if warps == 1 {
            return part;
        }
        if warp::lane() == 0 {
            if neutral.is_none() {
                self.present.set(warp::index(), part.is_some().into());
            }
            self.parts.set(warp::index(), part.unwrap_or(T::zeroed()));
        }
        thread::barrier();
        if warp::index() != 0 {
            return None;
        }
        let source = warp::lane().min(warps - 1);
        let is_present = neutral.is_some() || self.present.nearest(source) != 0;
        let part = (is_present && warp::lane() == source).then_some(self.parts.nearest(source));
        warp::reduce(part, warps.min(Self::MOST_WARPS), neutral, combine)
    }
}

/// Gives every thread what all have joined, after a barrier. `join` must not mind getting a part twice.
#[inline(always)]
pub(crate) fn all_reduce<T: Pod>(
    by_warp: Shared<T>,
    own: T,
    nothing: T,
    join: impl Fn(T, T) -> T + Copy,
) -> T {
    if let Some(of_warp) = warp::reduce(Some(own), LANES, Some(nothing), join) {
        by_warp.set(warp::index(), of_warp);
    }
    thread::barrier();
    let own = by_warp.nearest(warp::lane());
    if warp::count() == 1 { own } else { warp::all_reduce(own, nothing, join) }
}
