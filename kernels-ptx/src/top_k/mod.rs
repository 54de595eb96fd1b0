//! The first k of each segment in a sort's order, without the sort. A whole input is one row.
//!
//! A block streams a portion of a segment through a `block::Contest`. If that was the whole segment, it is then done. Of
//! one that is cut, each block lists the best of its portion, and another launch [joins](Join) the lists. Very short segments are
//! sorted instead, and for a large k all are; [`Take`] then picks the first. [`Nth`] finds values by their rank.

mod join;
mod lists;
mod nth;
mod search;
mod take;
mod tuning;

pub use join::Join;
pub use nth::Nth;
pub use search::Search;
pub use take::Take;
pub use tuning::{MOST_K, Request, reserve};

use crate::arch::thread;
use crate::block::Best;
use crate::launch::Bounds;
use crate::memory::{IndexSpanMut, Span, SpanMut, strided};
use crate::number::{Number, WordOf};
use crate::tile::Source;

/// Those of the kernels that hold a contest.
const BOUNDS: Bounds = Bounds { threads: 512, blocks: 2 };

/// The most candidates that a thread enters at a time.
const MOST_OWN: usize = 16;

/// Where the first `k` of each segment go, one segment after the other.
#[derive(Clone, Copy)]
#[repr(C)]
struct Winners<K> {
    values: SpanMut<K>,
    indices: IndexSpanMut,
    k: u64,
    is_sorted: bool,
    /// The value of a place that the segment is too short for.
    filler: K,
}

impl<K: Number> Winners<K> {
    /// Writes a `place` of the outputs, given the `index` among the segment's `keys`, which is all ones if there is none.
    #[inline(always)]
    fn set(&self, place: u64, keys: Span<K>, index: u64) {
        self.values.set(place, keys.get(index).unwrap_or(self.filler));
        self.indices.set(place, index);
    }

    /// The most candidates that [`Self::write`] takes.
    fn room(&self) -> u32 {
        Best::<WordOf<K>>::few().max(self.k as u32)
    }

    /// Has the block write those of a `segment`, which has these `keys`.
    #[inline(always)]
    fn write(&self, best: Best<WordOf<K>>, segment: u64, keys: Span<K>) {
        let (found, k) = (best.claimed(), self.k as u32);
        let set = |rank: u32, index| {
            if rank < k {
                self.set(segment * self.k + u64::from(rank), keys, index);
            }
        };
        best.each_ranked(found, self.is_sorted, set);
        strided(found + thread::index(), k, thread::block_size())
            .for_each(|rank| set(rank, u64::MAX));
    }
}
