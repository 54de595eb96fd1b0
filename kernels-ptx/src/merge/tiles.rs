//! One block's work in a merge, or in one pass of a merge sort.

use crate::arch::thread;
use crate::block::{self, each_loaded};
use crate::launch::{Bounds, Limits};
use crate::memory::{self, Pieces, SharedCarver, Span, SpanMut, by_width};
use crate::ops::Comparator;
use crate::tile::Source;
use crate::warp::{self, LANES};
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;
use core::ops::Range;

/// The most tiles of a task. The smallest block has a thread for each of their splits.
const MOST_TILES: u32 = 2 * LANES - 1;

/// Keys, and the values that go with them.
#[derive(Clone, Copy)]
pub(super) struct Items<K> {
    pub(super) keys: Span<K>,
    pub(super) values: Span<u8>,
}

/// What a pass reads and writes. Kernels make it anew for each use, which leaves the registers to the merge.
#[derive(Clone, Copy)]
pub(super) struct Columns<K> {
    pub(super) inputs: [Items<K>; 2],
    pub(super) keys: SpanMut<K>,
    pub(super) values: SpanMut<u8>,
}

/// Two sorted runs that are merged: where each begins in its input and how long it is, and where the results begin.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) starts: [u64; 2],
    pub(super) lens: [u64; 2],
    pub(super) output: u64,
}

/// The parts of a [`Pair`] that make one tile.
#[derive(Clone, Copy)]
#[repr(C)]
struct Parts {
    starts: [u64; 2],
    lens: [u32; 2],
    /// Not zero unless the splits at the tile's ends cross.
    is_sound: u64,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Parts {}
// SAFETY: integers with no padding.
unsafe impl Pod for Parts {}

impl Parts {
    /// Those that make the `results` of `pair`. They lie within it, whatever the splits at both ends are.
    fn new(pair: Pair, results: Range<u64>, (split, next): (u64, u64)) -> Self {
        let (len, right_start) = (results.end - results.start, results.start - split);
        let next = if results.end == pair.lens[0] + pair.lens[1] { pair.lens[0] } else { next };
        let from_left =
            next.saturating_sub(split).min(len).max(len.saturating_sub(pair.lens[1] - right_start));
        Self {
            starts: [pair.starts[0] + split, pair.starts[1] + right_start],
            lens: [from_left as u32, (len - from_left) as u32],
            is_sound: (split + from_left == next).into(),
        }
    }
}

/// The shared memory of a block.
#[derive(Clone, Copy)]
pub struct Shared<K, const PAIRS: bool> {
    splits: memory::Shared<u64>,
    parts: memory::Shared<Parts>,
    pub(super) merge: block::Merge<K, PAIRS>,
}

impl<K: Pod, const PAIRS: bool> Shared<K, PAIRS> {
    pub(super) fn new(carver: &mut SharedCarver) -> Self {
        Self {
            splits: carver.take(MOST_TILES + 1),
            parts: carver.take(MOST_TILES),
            merge: block::Merge::new(carver),
        }
    }
}

/// How an output is shared out: in `count` tasks, each of so many consecutive `tiles`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tasks {
    pub(super) len: u64,
    pub(super) count: u32,
    pub(super) tiles: u32,
    all_tiles: u64,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Tasks {}
// SAFETY: integers with no padding.
unsafe impl Pod for Tasks {}

impl Tasks {
    pub(super) fn tiles_of(&self, task: u32) -> Range<u32> {
        task * self.tiles..((task + 1) * self.tiles).min(self.all_tiles as u32)
    }

    /// Those of a sort: one that sorts each tile, and one for each doubling.
    pub(super) fn passes(&self) -> u32 {
        1 + (self.all_tiles as u32).next_power_of_two().ilog2()
    }
}

/// What merges keys `K` in the order `C`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Merger<K, C, const PAIRS: bool> {
    pub(super) pieces: Pieces,
    /// The blocks that run at once.
    pub(super) resident: u32,
    /// The items of a tile.
    pub(super) tile: u32,
    pub(super) order: C,
    key: PhantomData<K>,
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> Merger<K, C, PAIRS> {
    const OWN: u32 = block::Merge::<K, PAIRS>::OWN;
    pub(super) const BOUNDS: Bounds = match size_of::<K>() {
        ..=8 if PAIRS => Bounds { threads: 384, blocks: 2 },
        ..=8 => Bounds { threads: 512, blocks: 2 },
        9..=64 => Bounds { threads: 256, blocks: 2 },
        _ => Bounds { threads: 64, blocks: 4 },
    };

    /// The merger of up to `len` items, and the warps of its blocks. A short input gets small tiles, to reach more
    /// multiprocessors, unless one tile can take it all.
    pub(super) fn new(limits: &Limits, len: u64, pieces: Pieces, order: C) -> (Self, u32) {
        let bytes = |warps| SharedCarver::bytes(warps, Shared::<K, PAIRS>::new) + (2 << 10);
        let fits = |&warps: &u32| {
            warps * LANES <= Self::BOUNDS.threads && bytes(warps) <= limits.shared_bytes
        };
        let most = [16, 12, 8, 4].into_iter().find(fits).unwrap_or(2);
        let needed = len.div_ceil((LANES * Self::OWN).into());
        let spread = if needed <= most.into() {
            needed
        } else {
            needed.div_ceil(limits.multiprocessors.into()).max(4)
        };
        let warps = spread.clamp(2, most.into()) as u32;

        let threads =
            limits.threads_per_multiprocessor.min(Self::BOUNDS.threads * Self::BOUNDS.blocks);
        let resident = limits.multiprocessors
            * (threads / (warps * LANES)).min(limits.shared_bytes / bytes(warps)).max(1);
        let tile = warps * LANES * Self::OWN;
        (Self { pieces, resident, tile, order, key: PhantomData }, warps)
    }

    /// An upper bound on the tasks of any length up to `len`, and at least one.
    pub(super) fn most_tasks(&self, len: u64) -> u32 {
        let all = len.div_ceil(self.tile.into()).max(1) as u32;
        all.min(all.div_ceil(MOST_TILES).next_multiple_of(self.resident))
    }

    /// Whole waves of tasks, with as many tiles as can be.
    pub(super) fn tasks(&self, len: u64) -> Tasks {
        let all = len.div_ceil(self.tile.into()) as u32;
        let tiles =
            all.div_ceil(all.div_ceil(MOST_TILES).next_multiple_of(self.resident).max(1)).max(1);
        Tasks { count: all.div_ceil(tiles), tiles, len, all_tiles: all.into() }
    }

    /// Finds the parts of each tile of `task`, and returns how many tiles it has. `pair` gives the runs in the `inputs` that
    /// make a tile of the whole output.
    #[inline(always)]
    fn split_tiles(
        &self,
        shared: Shared<K, PAIRS>,
        (tasks, task): (Tasks, u32),
        inputs: [Span<K>; 2],
        pair: impl Fn(u32) -> Pair,
    ) -> u32 {
        let Range { start: first, end } = tasks.tiles_of(task);
        let (tiles, pair) =
            (end - first, |tile: u32| pair((first + tile).min(tasks.all_tiles as u32 - 1)));
        let start_of = |tile: u32| (u64::from(first + tile) * u64::from(self.tile)).min(tasks.len);

        // Wider teams take fewer trips to memory, but read more of it.
        let team = (1 << (thread::block_size() / (tiles + 1)).ilog2()).min(if tiles > 1 {
            8
        } else {
            LANES
        });
        let tile = thread::index() >> team.trailing_zeros();
        let Pair { starts, lens, output } = pair(tile);
        let runs = [0, 1].map(|side| inputs[side].part(starts[side], lens[side]));
        let split = self.split(runs, if tile <= tiles { start_of(tile) - output } else { 0 }, team);
        if thread::index() & (team - 1) == 0 {
            shared.splits.set(tile, split);
        }
        thread::barrier();

        let tile = thread::index();
        if tile < tiles {
            let (pair, splits) =
                (pair(tile), (shared.splits.nearest(tile), shared.splits.nearest(tile + 1)));
            let results = start_of(tile) - pair.output..start_of(tile + 1) - pair.output;
            shared.parts.set(tile, Parts::new(pair, results, splits));
        }
        thread::barrier();
        tiles
    }

    /// Merges the tiles of `task`, and returns whether any of them has crossed.
    #[inline(always)]
    pub(super) fn merge_tiles(
        &self,
        shared: Shared<K, PAIRS>,
        (tasks, task): (Tasks, u32),
        columns: impl Fn() -> Columns<K>,
        pair: impl Fn(u32) -> Pair,
    ) -> bool {
        let tiles =
            self.split_tiles(shared, (tasks, task), columns().inputs.map(|input| input.keys), pair);
        let parts = |tile: u32| {
            let (Parts { starts, lens, .. }, inputs) =
                (shared.parts.nearest(tile), columns().inputs);
            [0, 1].map(|side| self.part(inputs[side], starts[side], lens[side].into()))
        };
        let mut has_crossed = false;
        for tile in 0..tiles {
            if tile + 1 < tiles {
                parts(tile + 1).iter().for_each(|part| part.keys.prefetch());
            }
            let [left, right] = parts(tile);
            let (middle, len) =
                (left.keys.len() as u32, (left.keys.len() + right.keys.len()) as u32);
            if PAIRS {
                left.values.prefetch();
                right.values.prefetch();
            }
            let merge = shared.merge.load(len, |place| left.keys.near_in_both(right.keys, place));
            merge.merge(middle, &self.order);
            has_crossed |= (shared.parts.nearest(tile).is_sound == 0) | merge.has_crossed();
            let first = u64::from(task * tasks.tiles + tile) * u64::from(self.tile);
            self.write(merge, parts(tile).map(|part| part.values), (first, len), columns());
        }
        has_crossed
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

    /// How many of the first `results` of a merge come from its left.
    #[inline(always)]
    fn split(&self, [left, right]: [Span<K>; 2], results: u64, team: u32) -> u64 {
        let (least, most) = (results.saturating_sub(right.len()), results.min(left.len()));
        let goes_first =
            |index: u64| !self.order.less(right.nearest(results - index - 1), left.nearest(index));
        least + warp::partition_point(most - least, team, |ahead| goes_first(least + ahead))
    }

    /// Writes a merged tile, whose values are those of two `inputs` in a row. It ends with a barrier.
    #[inline(always)]
    pub(super) fn write(
        &self,
        merge: block::Merge<K, PAIRS>,
        inputs: [Span<u8>; 2],
        (first, len): (u64, u32),
        Columns { keys, values, .. }: Columns<K>,
    ) {
        let keys = keys.part(first, len.into());
        match size_of::<K>() {
            ..=16 => each_loaded::<4, _>(
                len,
                |place| merge.item(place),
                |place, key| keys.put(place, key),
            ),
            _ => each_loaded::<1, _>(
                len,
                |place| merge.item(place),
                |place, key| keys.put(place, key),
            ),
        }
        if PAIRS {
            let pieces = self.pieces;
            by_width!(pieces.width, Piece => {
                let ([left, right], all) = (inputs.map(Span::realigned::<Piece>), len * pieces.count);
                let values = values.realigned::<Piece>().part(first * u64::from(pieces.count), all.into());
                let load = |place: u32| {
                    let (item, piece) = pieces.locate(place);
                    left.near_in_both(right, merge.source(item) * pieces.count + piece)
                };
                each_loaded::<8, _>(all, load, |place, piece| values.put(place, piece));
            });
        }
        thread::barrier();
    }
}
