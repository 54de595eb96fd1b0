//! One block's work in a merge, or in one pass of a merge sort.

use crate::arch::{math, thread};
use crate::block::{self, each_loaded_by};
use crate::launch::{Bounds, Limits};
use crate::memory::{self, Pieces, SharedCarver, Span, SpanMut, by_width};
use crate::ops::Comparator;
use crate::tile::{Source, partition_point};
use crate::warp::{self, LANES};
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;
use core::ops::Range;

/// The most tiles of a task. A block must also have a thread for each of their splits.
const MOST_TILES: u32 = 4 * LANES - 1;

/// A task takes so many consecutive tiles, which share their splits, and then leaves the next to other tasks. That keeps all
/// blocks within a few pages of memory.
const STREAK: u32 = 3;

/// Keys, and the values that go with them.
#[derive(Clone, Copy)]
pub(super) struct Items<K> {
    pub(super) keys: Span<K>,
    pub(super) values: Span<u8>,
}

/// What a pass reads and writes.
#[derive(Clone, Copy)]
pub(super) struct Columns<K> {
    pub(super) inputs: [Items<K>; 2],
    pub(super) outputs: Outputs<K>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Outputs<K> {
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

impl Pair {
    /// The parts of its runs that make these `results`, and whether the `splits` at their ends agree. The parts lie within
    /// the runs even if they do not.
    fn parts(self, results: Range<u64>, (split, next): (u64, u64)) -> ([Range<u64>; 2], bool) {
        let (len, right_start) = (results.end - results.start, results.start - split);
        let next = if results.end == self.lens[0] + self.lens[1] { self.lens[0] } else { next };
        let from_left =
            next.saturating_sub(split).min(len).max(len.saturating_sub(self.lens[1] - right_start));
        let [left, right] = [self.starts[0] + split, self.starts[1] + right_start];
        ([left..left + from_left, right..right + len - from_left], split + from_left == next)
    }
}

/// Spans that wait in shared memory, so that the loop over a task's tiles keeps no registers for them.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Kept<S>(S);

// SAFETY: spans are two integers with no padding, and none is read that was not written.
unsafe impl<S> Zeroable for Kept<S> {}
// SAFETY: as above.
unsafe impl<S: Copy + 'static> Pod for Kept<S> {}

/// The shared memory of a block. Most arrays have an item for each tile.
#[derive(Clone, Copy)]
pub struct Shared<K, const PAIRS: bool> {
    splits: memory::Shared<u64>,
    keys: memory::Shared<Kept<[Span<K>; 2]>>,
    values: memory::Shared<Kept<[Span<u8>; 2]>>,
    outputs: memory::Shared<Kept<Outputs<K>>>,
    pub(super) merge: block::Merge<K, PAIRS>,
}

impl<K: Pod, const PAIRS: bool> Shared<K, PAIRS> {
    pub(super) fn new(carver: &mut SharedCarver) -> Self {
        let tiles = if size_of::<K>() > 64 { 2 * LANES - 1 } else { MOST_TILES };
        Self {
            splits: carver.take(tiles + tiles.div_ceil(STREAK)),
            keys: carver.take(tiles),
            values: carver.take(if PAIRS { tiles } else { 0 }),
            outputs: carver.take(tiles),
            merge: block::Merge::new(carver),
        }
    }
}

/// How an output is shared out: in `count` tasks, each of at most so many `tiles`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tasks {
    pub(super) len: u64,
    pub(super) count: u32,
    pub(super) tiles: u32,
    pub(super) all_tiles: u64,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Tasks {}
// SAFETY: integers with no padding.
unsafe impl Pod for Tasks {}

impl Tasks {
    /// The first tile of one `streak` of a `task`. The last streaks may be shorter.
    fn first_tile(&self, task: u32, streak: u32) -> u32 {
        streak * STREAK * self.count + task * self.tiles.saturating_sub(streak * STREAK).min(STREAK)
    }

    /// Tile `own` of a `task`.
    fn tile(&self, task: u32, own: u32) -> u32 {
        self.first_tile(task, own / STREAK) + own % STREAK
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
    /// The most tiles of a task, and the most lanes that search for a split together.
    most_tiles: u32,
    most_team: u32,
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

    /// The merger of up to `len` items, and the warps of its blocks. `warps_for` chooses those, given how many the whole input
    /// would take and the most that a block can have.
    pub(super) fn new(
        limits: &Limits,
        len: u64,
        pieces: Pieces,
        order: C,
        warps_for: impl Fn(u64, u64) -> u64,
    ) -> (Self, u32) {
        let bytes = |warps| SharedCarver::bytes(warps, Shared::<K, PAIRS>::new) + (2 << 10);
        let fits = |&warps: &u32| {
            warps * LANES <= Self::BOUNDS.threads && bytes(warps) <= limits.shared_bytes
        };
        let most = [16, 12, 8, 4].into_iter().find(fits).unwrap_or(2);
        let needed = len.div_ceil((LANES * Self::OWN).into());
        let warps = warps_for(needed, most.into()).clamp(2, most.into()) as u32;

        let threads =
            limits.threads_per_multiprocessor.min(Self::BOUNDS.threads * Self::BOUNDS.blocks);
        let resident = limits.multiprocessors
            * (threads / (warps * LANES)).min(limits.shared_bytes / bytes(warps)).max(1);
        let tile = warps * LANES * Self::OWN;
        // Wider teams take fewer trips to memory, but read more of it.
        let most_team = match len / u64::from(tile * resident) {
            0 => LANES,
            1..4 => 8,
            4..32 => 4,
            _ => 1,
        };
        (
            Self {
                pieces,
                resident,
                tile,
                most_tiles: MOST_TILES.min(warps * LANES / (STREAK + 1) * STREAK),
                most_team,
                order,
                key: PhantomData,
            },
            warps,
        )
    }

    /// An upper bound on the tasks of any length up to `len`, and at least one.
    pub(super) fn most_tasks(&self, len: u64) -> u32 {
        let all = len.div_ceil(self.tile.into()).max(1) as u32;
        all.min(all.div_ceil(self.most_tiles).next_multiple_of(self.resident))
    }

    /// Whole waves of tasks, with as many tiles as can be.
    pub(super) fn tasks(&self, len: u64) -> Tasks {
        if len <= self.tile.into() {
            let all = u32::from(len != 0);
            return Tasks { count: all, tiles: 1, len, all_tiles: all.into() };
        }
        let all = len.div_ceil(self.tile.into()) as u32;
        let tiles = all
            .div_ceil(all.div_ceil(self.most_tiles).next_multiple_of(self.resident).max(1))
            .max(1);
        Tasks { count: all.div_ceil(tiles), tiles, len, all_tiles: all.into() }
    }

    /// Finds the parts of each of the `tiles` of `task`, and returns whether this thread has seen splits cross. `pair` gives the runs
    /// in the inputs that make a tile of the whole output.
    #[inline(always)]
    fn split_tiles(
        &self,
        shared: Shared<K, PAIRS>,
        (tasks, task, tiles): (Tasks, u32, u32),
        columns: Columns<K>,
        pair: impl Fn(u32) -> Pair,
    ) -> bool {
        let pair = |tile: u32| pair(tile.min(tasks.all_tiles as u32 - 1));
        let start_of = |tile: u32| (u64::from(tile) * u64::from(self.tile)).min(tasks.len);

        // All tasks have teams of one size. So two that share a split agree on it, whatever the comparator does.
        let splits = tasks.tiles + tasks.tiles.div_ceil(STREAK);
        let team = (1 << (thread::block_size() / splits).ilog2()).min(self.most_team);
        let own = thread::index() >> team.trailing_zeros();
        let tile = tasks.first_tile(task, own / (STREAK + 1)) + own % (STREAK + 1);
        let Pair { starts, lens, output } = pair(tile);
        let runs = [0, 1].map(|side| columns.inputs[side].keys.part(starts[side], lens[side]));
        let split = self.split(runs, if own < splits { start_of(tile) - output } else { 0 }, team);
        if thread::index() & (team - 1) == 0 {
            shared.splits.set(own, split);
        }
        thread::barrier();

        let (own, mut has_crossed) = (thread::index(), false);
        if own < tiles {
            let (tile, split) = (tasks.tile(task, own), own + own / STREAK);
            let (pair, results) = (pair(tile), start_of(tile)..start_of(tile + 1));
            let splits = (shared.splits.nearest(split), shared.splits.nearest(split + 1));
            let (parts, is_sound) =
                pair.parts(results.start - pair.output..results.end - pair.output, splits);
            let parts = [0, 1].map(|side| {
                self.part(
                    columns.inputs[side],
                    parts[side].start,
                    parts[side].end - parts[side].start,
                )
            });
            shared.keys.set(own, Kept(parts.map(|part| part.keys)));
            shared.values.set(own, Kept(parts.map(|part| part.values)));
            shared.outputs.set(
                own,
                Kept(self.outputs(columns.outputs, results.start, results.end - results.start)),
            );
            has_crossed = !is_sound;
        }
        thread::barrier();
        has_crossed
    }

    /// Merges the tiles of `task`, and returns whether this thread has seen any cross.
    #[inline(always)]
    pub(super) fn merge_tiles(
        &self,
        shared: Shared<K, PAIRS>,
        (tasks, task): (Tasks, u32),
        columns: Columns<K>,
        pair: impl Fn(u32) -> Pair,
    ) -> bool {
        let tiles =
            partition_point(tasks.tiles, |own| tasks.tile(task, own) < tasks.all_tiles as u32);
        let mut has_crossed = self.split_tiles(shared, (tasks, task, tiles), columns, pair);
        let keys = |tile: u32| shared.keys.nearest(tile).0;
        let values =
            |tile: u32| if PAIRS { shared.values.nearest(tile).0 } else { [Span::EMPTY; 2] };
        let fetch = |tile: u32| {
            if tile < tiles {
                block::Merge::<K, PAIRS>::fetch(keys(tile))
            } else {
                block::Fetched::nothing()
            }
        };
        // Where there are registers for it, the next tile is on its way during the merge. Else it comes as far as L2.
        let is_early = !PAIRS && size_of::<K>() <= 4;
        let mut fetched = fetch(if is_early { 0 } else { tiles });
        for tile in 0..tiles {
            thread::keep_rolled();
            if !is_early {
                fetched = fetch(tile);
            }
            values(tile).iter().for_each(Span::prefetch);
            let merge = shared.merge.stage(&fetched);
            if is_early {
                fetched = fetch(tile + 1);
            }
            has_crossed |= merge.merge(keys(tile)[0].len() as u32, &self.order);
            if !is_early && tile + 1 < tiles {
                keys(tile + 1).iter().for_each(Span::prefetch);
            }
            self.write(merge, values(tile), shared.outputs.nearest(tile).0);
        }
        has_crossed
    }

    /// `len` items of the outputs from `first` on.
    #[inline(always)]
    pub(super) fn outputs(
        &self,
        Outputs { keys, values }: Outputs<K>,
        first: u64,
        len: u64,
    ) -> Outputs<K> {
        let bytes = u64::from(self.pieces.bytes());
        Outputs {
            keys: keys.part(first, len),
            values: if PAIRS { values.part(first * bytes, len * bytes) } else { SpanMut::EMPTY },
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

    /// How many of the first `results` of a merge come from its left.
    #[inline(always)]
    fn split(&self, [left, right]: [Span<K>; 2], results: u64, team: u32) -> u64 {
        let (least, most) = (results.saturating_sub(right.len()), results.min(left.len()));
        let goes_first =
            |index: u64| !self.order.less(right.nearest(results - index - 1), left.nearest(index));
        least + warp::partition_point(most - least, team, |ahead| goes_first(least + ahead))
    }

    /// Has the warp write its share of a merged tile, whose values are those of two `inputs` in a row.
    #[inline(always)]
    pub(super) fn write(
        &self,
        merge: block::Merge<K, PAIRS>,
        inputs: [Span<u8>; 2],
        Outputs { keys, values }: Outputs<K>,
    ) {
        merge.write(keys);
        if PAIRS {
            let (pieces, share) = (self.pieces, merge.share());
            by_width!(pieces.width, Piece => {
                let ([left, right], all) = (inputs.map(Span::realigned::<Piece>), share.len() as u32 * pieces.count);
                let values = values.realigned::<Piece>().part((share.start * pieces.count).into(), all.into());
                let load = |place: u32| {
                    let (item, piece) = pieces.locate(place);
                    left.near_in_both(right, merge.source(share.start + item) * pieces.count + piece)
                };
                each_loaded_by::<11, _>((math::opaque(warp::lane()), LANES), all, load, |place, piece| values.put(place, piece));
            });
        }
    }
}
