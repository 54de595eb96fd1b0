//! The first k of each segment in a sort's order, without the sort. A whole input is one segment.
//!
//! A block takes a window of the path, and streams each portion there through a [`block::Best`]. A segment that lies there whole is
//! then done. Of one that is cut, each block lists the best of its portion, and a second launch *joins* the lists. Very short
//! segments are sorted instead, and for a large k all are; [`Take`] then picks the first. [`Nth`] finds values by their rank.

mod join;
mod nth;
mod take;
mod tuning;

pub use nth::Nth;
pub use take::Take;
pub use tuning::Request;

use crate::arch::thread;
use crate::block::{self, Candidate, Contest};
use crate::launch::{Bounds, Kernel};
use crate::memory::{self, IndexSpanMut, SharedCarver, Span, SpanMut, strided};
use crate::number::{Number, Word, WordOf};
use crate::ops::KeyOrder;
use crate::segments::{Portion, Segments, Window, Windows};
use crate::tile::{Shape, ShapeOf, Source, WarpTile};
use crate::warp;
use join::Lists;

/// Narrow keys take as many registers as their ordered bits.
type KeyShape<K> = ShapeOf<K, u32>;

/// The most keys that a lane holds.
const MOST_OWN: usize = 16;

/// Where the first `k` of each segment go, one segment after the other.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Winners<K> {
    values: SpanMut<K>,
    indices: IndexSpanMut,
    k: u64,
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
}

/// The kernel that finds the first few keys `K` of each segment.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TopK<K: Number> {
    keys: Span<K>,
    segments: Segments,
    windows: Windows,
    /// Shorter segments are left to another kernel.
    shortest: u64,
    winners: Winners<K>,
    lists: Lists<WordOf<K>>,
    /// The candidates that a block has room for.
    capacity: u32,
    is_sorted: bool,
    is_join: bool,
    order: KeyOrder<K>,
}

/// The fields of a [`Portion`]: its segment, first item and length, and how many items the segment has earlier and in all.
type Kept = [u64; 5];

/// The shared memory of [`TopK`].
#[derive(Clone, Copy)]
pub struct Shared<W> {
    window: Window,
    /// Those of a batch wait here, where they take no registers.
    portions: memory::Shared<Kept>,
    doubts: memory::Shared<join::Doubt>,
    best: block::Best<W>,
}

impl<K: Number> Kernel for TopK<K> {
    const BOUNDS: Bounds = Bounds { threads: 512, blocks: 2 };
    type Shared = Shared<WordOf<K>>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        Shared::new(carver, self.capacity)
    }

    fn run(&self, shared: Self::Shared) {
        if self.is_join {
            return self.join(shared);
        }
        self.lists.clear(thread::block_index());
        // All warps of the block take the same way.
        shared.window.each_batch(
            &self.segments,
            (self.windows, thread::block_index()),
            #[inline(always)]
            |Portion { segment, first, len, earlier, whole, is_last, .. }| {
                thread::barrier();
                shared.portions.set(thread::index(), [segment, first, len, earlier, whole]);
                thread::barrier();
                for owner in warp::each_lane(whole >= self.shortest && (len != 0 || is_last)) {
                    self.search_portion(shared, || shared.portions.nearest(owner));
                }
            },
        );
    }
}

impl<W: Word> Shared<W> {
    fn new(carver: &mut SharedCarver, capacity: u32) -> Self {
        Self {
            window: Window::new(carver),
            portions: carver.take(warp::LANES),
            doubts: carver.take_by_warp(),
            best: block::Best::new(carver, capacity),
        }
    }
}

impl<K: Number> TopK<K> {
    #[inline(always)]
    fn search_portion(
        &self,
        Shared { window, best, .. }: Shared<WordOf<K>>,
        portion: impl Fn() -> Kept,
    ) {
        let portions = |[_, _, len, earlier, whole]: Kept| {
            if len == whole {
                1
            } else {
                window.spanning(earlier) + 1 + window.spanning(whole - earlier - len)
            }
        };
        let mut contest = best.begin(join::quota(self.winners.k as u32, portions(portion())));
        self.stream(
            &mut contest,
            || {
                let [_, first, len, earlier, _] = portion();
                (self.keys.part(first, len), earlier)
            },
            None,
        );
        let (found, portion @ [segment, first, len, _, whole]) = (contest.found(), portion());
        if len == whole {
            self.finish(best, found, segment, self.keys.part(first, len));
        } else {
            self.lists.keep(best, (found, contest.bound), portion, portions(portion));
        }
    }

    /// Enters all keys that are worse than any `floor`. The `input` is those keys, and the index of the first.
    #[inline(always)]
    fn stream(
        &self,
        contest: &mut Contest<WordOf<K>>,
        input: impl Fn() -> (Span<K>, u64),
        floor: Option<Candidate<WordOf<K>>>,
    ) {
        let ((keys, _), places) = (input(), KeyShape::<K>::ITEMS * warp::count());
        let tiles = ((keys.len() + u64::from(WarpTile::<KeyShape<K>>::lead(&keys) + places - 1))
            >> places.trailing_zeros())
        .max(1) as u32;
        // The last tile comes second. Then no input that is in order, either way, keeps on beating the bound.
        let tile_at =
            |turn: u32| u64::from(if turn == 1 { tiles - 1 } else { turn.saturating_sub(1) });
        for turn in 0..tiles {
            thread::keep_rolled();
            if turn + 1 < tiles {
                input().0.part(tile_at(turn + 1) * u64::from(places), places.into()).prefetch();
            }
            contest.enter(
                turn + 1 == tiles,
                #[inline(always)]
                || {
                    self.load(
                        input(),
                        tile_at(turn) * u64::from(warp::count()) + u64::from(warp::index()),
                        floor,
                    )
                },
            );
        }
    }

    /// What this lane enters of one `warp_tile`.
    #[inline(always)]
    fn load(
        &self,
        (keys, origin): (Span<K>, u64),
        warp_tile: u64,
        floor: Option<Candidate<WordOf<K>>>,
    ) -> ([WordOf<K>; MOST_OWN], u32, (u64, impl Fn(usize) -> u64 + use<K>)) {
        let (width, mut bits, mut present) =
            (KeyShape::<K>::WIDTH, [!WordOf::<K>::ZERO; MOST_OWN], 0);
        let (start, lead) =
            (warp_tile * u64::from(KeyShape::<K>::ITEMS), WarpTile::<KeyShape<K>>::lead(&keys));
        let first =
            (origin + start + u64::from(KeyShape::<K>::vector_start(0))).wrapping_sub(lead.into());
        let index = move |i: usize| {
            first.wrapping_add((i as u32 / width * width * warp::LANES + i as u32 % width).into())
        };
        if let Some(own) = WarpTile::<KeyShape<K>>::of(&keys, warp_tile) {
            let (items, gaps) = (block::load(&keys, &own), own.gaps());
            for v in 0..KeyShape::<K>::VECTORS {
                let vector = items.vector(v);
                (0..width).for_each(|i| {
                    bits[(v * width + i) as usize] = self.order.ordered_bits(vector[i as usize])
                });
                present |= (!gaps.vector(v) & ((1 << width) - 1)) << (v * width);
            }
        }
        if let Some(floor) = floor {
            present &= (0..MOST_OWN).fold(0, |mask, i| {
                mask | u32::from(floor.beats(Candidate { bits: bits[i], index: index(i) })) << i
            });
        }
        (bits, present, (origin + start.saturating_sub(lead.into()), index))
    }

    /// Writes the results of a `segment`, which has these `keys`, and of which so many are `found`.
    #[inline(always)]
    fn finish(&self, best: block::Best<WordOf<K>>, found: u32, segment: u64, keys: Span<K>) {
        if self.is_sorted {
            best.sort(found);
        }
        for rank in strided(thread::index(), self.winners.k as u32, thread::block_size()) {
            let index = if rank < found { best.get(rank).index } else { u64::MAX };
            self.winners.set(segment * self.winners.k + u64::from(rank), keys, index);
        }
    }
}
