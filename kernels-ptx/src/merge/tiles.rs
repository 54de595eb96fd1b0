//! A block's work in a merge, or in one pass of a merge sort.

use super::splits;
use super::tuning::Tuning;
use crate::arch::thread;
use crate::block::{self, each_loaded_by};
use crate::grid::{self, Stride, Workers};
use crate::memory::{self, Joined, Pieces, SharedCarver, Span, SpanMut, by_width};
use crate::ops::Comparator;
use crate::tile::Source;
use crate::warp::{self, LANES};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use core::ops::Range;

/// Keys, and the values that go with them.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Items<K> {
    pub(super) keys: Span<K>,
    pub(super) values: Span<u8>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Outputs<K> {
    pub(super) keys: SpanMut<K>,
    pub(super) values: SpanMut<u8>,
}

/// The input of a pass: groups of sorted runs, each of which is merged into one.
pub(super) trait Runs<K> {
    /// The items of all runs.
    fn len(&self) -> u64;

    /// The results of the group that has `tile`.
    fn group(&self, tile: u32) -> Range<u64>;

    /// One run of the `group`, and how many items its earlier runs have.
    fn run(&self, group: &Range<u64>, way: u32) -> (Items<K>, u64);
}

/// Spans that wait in shared memory, where they take no registers during a merge.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Kept<S>(S);

// SAFETY: spans are two integers with no padding, and none is read that was not written.
unsafe impl<S> Zeroable for Kept<S> {}
// SAFETY: as above.
unsafe impl<S: Copy + 'static> Pod for Kept<S> {}

/// The shared memory of a block.
#[derive(Clone, Copy)]
pub struct Shared<K, const PAIRS: bool, const WAYS: usize> {
    /// Those at both ends of the tile, if the block searches for them.
    splits: memory::Shared<u64>,
    /// The tile's part of each run.
    keys: memory::Shared<Kept<Span<K>>>,
    values: memory::Shared<Kept<Span<u8>>>,
    pub(super) stride: Stride,
    pub(super) merge: block::Merge<K, PAIRS, WAYS>,
}

impl<K: Pod, const PAIRS: bool, const WAYS: usize> Shared<K, PAIRS, WAYS> {
    pub(super) fn new(carver: &mut SharedCarver) -> Self {
        Self {
            splits: carver.take(2 * WAYS as u32),
            keys: carver.take(WAYS as u32),
            values: carver.take(WAYS as u32),
            stride: Stride::new(carver),
            merge: block::Merge::new(carver),
        }
    }
}

/// What merges groups of `WAYS` runs of keys `K` in the order `C`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Merger<K, C, const PAIRS: bool, const WAYS: usize> {
    pub(super) tuning: Tuning,
    /// Those of all tiles, if an earlier launch searches for them.
    pub(super) splits: SpanMut<u64>,
    pub(super) outputs: Outputs<K>,
    pub(super) pieces: Pieces,
    pub(super) order: C,
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool, const WAYS: usize> Merger<K, C, PAIRS, WAYS> {
    /// The results before a `tile`.
    pub(super) fn first_of(&self, tile: u32) -> u64 {
        u64::from(tile) * u64::from(self.tuning.tile)
    }

    /// Has each `team` of lanes search for the split at the start of its `tile`, among the runs of a `group`.
    #[inline(always)]
    fn search(
        &self,
        runs: &impl Runs<K>,
        (group, tile): (Range<u64>, u32),
        team: u32,
        found: impl Fn(u32, u64),
    ) {
        // At the end of a group there is nothing to find.
        let results =
            if self.first_of(tile) < group.end { self.first_of(tile) - group.start } else { 0 };
        splits::search::<K, WAYS>(
            |way| runs.run(&group, way).0.keys,
            results,
            team,
            &self.order,
            found,
        );
    }

    /// Has the block search for the split of one tile for each of its teams, from a `first` that exists.
    #[inline(always)]
    pub(super) fn split_tiles(&self, runs: &impl Runs<K>, first: u32) {
        let tile = first + (thread::index() >> self.tuning.team.trailing_zeros());
        let group = runs.group(if self.first_of(tile) < runs.len() { tile } else { first });
        let split = self.splits.part(u64::from(tile) * WAYS as u64, WAYS as u64);
        self.search(runs, (group, tile), self.tuning.team, |way, count| split.put(way, count));
    }

    /// Has the block merge a `tile` that exists, and returns whether this thread has seen it cross.
    #[inline(always)]
    pub(super) fn merge_tile(
        &self,
        shared: Shared<K, PAIRS, WAYS>,
        runs: &impl Runs<K>,
        tile: u32,
    ) -> bool {
        let (own, mut has_crossed) = (warp::index(), false);
        if self.splits.len() == 0 {
            // The block of the next tile makes the same search, so the two agree whatever the comparator does.
            if own < 2 {
                let found = |way, count| shared.splits.set(own * WAYS as u32 + way, count);
                self.search(runs, (runs.group(tile), tile + own), LANES, found);
            }
            thread::barrier();
        }
        if own == 0 {
            let (part, is_sound) = self.part_of(shared, runs, tile);
            shared.keys.set(warp::lane(), Kept(part.keys));
            shared.values.set(warp::lane(), Kept(part.values));
            has_crossed = !is_sound;
        }
        thread::barrier();

        let keys = Joined::<K, WAYS>::new(from_fn(|way| shared.keys.nearest(way as u32).0));
        let values = || Joined::<u8, WAYS>::new(from_fn(|way| shared.values.nearest(way as u32).0));
        let mut merge = shared.merge.load(
            &keys,
            #[inline(always)]
            || {
                let later = tile + self.tuning.prefetch_ahead;
                // Longer keys leave no registers for it, and have twice the bytes in flight anyway.
                if size_of::<K>() <= 4
                    && own == 1
                    && later != tile
                    && self.first_of(later) < runs.len()
                {
                    let part = self.part_of(shared, runs, later).0.keys;
                    part.prefetch_among(|| warp::lane() / WAYS as u32, || LANES / WAYS as u32);
                }
                if PAIRS {
                    values().prefetch();
                }
            },
        );
        has_crossed |= merge.merge(keys.ends(), &self.order);
        self.write(merge, values, tile);
        has_crossed
    }

    /// The part that `tile` has of one run, which the lanes take in turn, and whether the splits agree with the tile. If they do
    /// not, it has the items as they lie.
    #[inline(always)]
    fn part_of(
        &self,
        shared: Shared<K, PAIRS, WAYS>,
        runs: &impl Runs<K>,
        tile: u32,
    ) -> (Items<K>, bool) {
        let (lane, way) = (warp::lane(), warp::lane() % WAYS as u32);
        let group = runs.group(tile);
        let ((run, earlier), start) = (runs.run(&group, way), self.first_of(tile));
        let (end, is_last) =
            (group.end.min(self.first_of(tile + 1)), group.end <= self.first_of(tile + 1));
        let [split, next] = [0, u32::from(!is_last)].map(|end| match self.splits.len() {
            0 => shared.splits.nearest(end * WAYS as u32 + way),
            _ => self.splits.span().nearest(u64::from(tile + end) * WAYS as u64 + u64::from(way)),
        });
        let next = if is_last { run.keys.len() } else { next };

        // Where the splits are out of order, this is more than a tile has.
        let count = next.wrapping_sub(split).min(1 << 16) as u32;
        let all =
            (0..WAYS.ilog2()).fold(count, |sum, step| sum + warp::broadcast(sum, lane ^ 1 << step));
        let is_sound = all == (end - start) as u32;
        let lying = |result: u64| (result - group.start).saturating_sub(earlier);
        let (first, last) = if is_sound { (split, next) } else { (lying(start), lying(end)) };
        (self.part(run, first, last - first), is_sound)
    }

    /// What `tile` may write.
    #[inline(always)]
    pub(super) fn outputs_of(&self, tile: u32) -> Outputs<K> {
        let (first, len, bytes) =
            (self.first_of(tile), self.tuning.tile.into(), u64::from(self.pieces.bytes()));
        Outputs {
            keys: self.outputs.keys.part(first, len),
            values: if PAIRS {
                self.outputs.values.part(first * bytes, len * bytes)
            } else {
                SpanMut::EMPTY
            },
        }
    }

    /// `len` of the `items` from `first` on.
    #[inline(always)]
    pub(super) fn part(&self, items: Items<K>, first: u64, len: u64) -> Items<K> {
        let bytes = u64::from(self.pieces.bytes());
        Items {
            keys: items.keys.part(first, len),
            values: if PAIRS { items.values.part(first * bytes, len * bytes) } else { Span::EMPTY },
        }
    }

    /// Has the `workers` copy `items` as they lie.
    #[inline(always)]
    pub(super) fn copy(&self, items: Items<K>, outputs: Outputs<K>, workers: Workers) {
        grid::copy(items.keys.cast(), outputs.keys.cast(), workers);
        if PAIRS {
            grid::copy(items.values, outputs.values, workers);
        }
    }

    /// Has the warp write its share of a merged `tile`, whose `values` are [parts](Self::part) of this merger's.
    #[inline(always)]
    pub(super) fn write<const N: usize>(
        &self,
        merge: block::Merge<K, PAIRS, WAYS>,
        values: impl Fn() -> Joined<u8, N>,
        tile: u32,
    ) {
        let outputs = self.outputs_of(tile);
        merge.write(outputs.keys);
        if PAIRS {
            let (pieces, share, values) = (self.pieces, merge.share(), values());
            by_width!(pieces.width, Piece => {
                // SAFETY: the pieces are those of these values.
                let (input, all) = (unsafe { values.cast::<Piece>() }, share.len() as u32 * pieces.count);
                let output = outputs.values.realigned::<Piece>().part((share.start * pieces.count).into(), all.into());
                let load = |place: u32| {
                    let (item, piece) = pieces.locate(place);
                    input.near(merge.source(share.start + item) * pieces.count + piece)
                };
                each_loaded_by::<9, _>((warp::lane(), LANES), all, load, |place, piece| output.put(place, piece));
            });
        }
    }
}
