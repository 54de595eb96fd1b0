//! A stable merge sort. Its first pass sorts each tile, and each later one merges groups of four runs. Shared memory has time
//! for two rounds of merging while a tile comes and goes, so that takes half the passes that pairs of runs would.
//!
//! No pass writes what it reads. So if a bad comparator makes a merge cross, the items are all still there. The remaining
//! passes are then left out, and the last launch copies what the one before the failure left.

use super::tiles::{Items, Merger, Outputs, Runs, Shared};
use super::tuning::{self, Grid, Tuning};
use crate::arch::{atomic, thread};
use crate::grid::Workers;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Buffers, Joined, Payload, Pieces, SharedCarver, Span, SpanMut, Stage, Temp};
use crate::ops::Comparator;
use crate::tile::{Length, Source};
use crate::warp::{self, LANES};
use bytemuck::Pod;
use core::ops::Range;

pub(super) const WAYS: usize = 4;

/// What one launch does.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum Step {
    SortTiles,
    Search,
    Merge,
    /// Brings the result from the spare buffers to the output, if an even or an odd number of passes has left it there.
    CopyIfEven,
    CopyIfOdd,
}

/// The kernel that sorts keys `K` in the order `C`, with or without values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MergeSort<K, C, const PAIRS: bool> {
    input: Items<K>,
    len: Length,
    step: Step,
    tiles_of_block: u32,
    /// The passes that have been launched before. The length may need fewer.
    pass: u32,
    /// For each pass, 1 if it has crossed.
    failures: SpanMut<u32>,
    merger: Merger<K, C, PAIRS, WAYS>,
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> Kernel for MergeSort<K, C, PAIRS> {
    const BOUNDS: Bounds = tuning::bounds::<K, PAIRS, WAYS>();
    type Shared = Shared<K, PAIRS, WAYS>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        Shared::new(carver)
    }

    fn run(&self, shared: Self::Shared) {
        // SAFETY: the kernel does nothing else, and what it returns follows from the length and from earlier launches.
        unsafe {
            shared.stride.each(
                #[inline(always)]
                |index, next| self.work(shared, [index, next]),
            )
        }
    }
}

/// The runs of `len` items that one pass merges. A whole one is a tile after so many `doublings`.
pub(super) struct Pass<'a, K, C, const PAIRS: bool> {
    pub(super) merger: &'a Merger<K, C, PAIRS, WAYS>,
    pub(super) input: &'a Items<K>,
    pub(super) doublings: u32,
    pub(super) len: u64,
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> Runs<K> for Pass<'_, K, C, PAIRS> {
    fn len(&self) -> u64 {
        self.len
    }

    #[inline(always)]
    fn group(&self, tile: u32) -> Range<u64> {
        let whole = self.merger.first_of(1) << (self.doublings + 2);
        let first = (u64::from(tile) >> (self.doublings + 2)) * whole;
        first..self.len.min(first + whole)
    }

    #[inline(always)]
    fn run(&self, group: &Range<u64>, way: u32) -> (Items<K>, u64) {
        let (all, run_len) = (group.end - group.start, self.merger.first_of(1) << self.doublings);
        let [earlier, end] = [way, way + 1].map(|way| all.min(u64::from(way) * run_len));
        (self.merger.part(*self.input, group.start + earlier, end - earlier), earlier)
    }
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> MergeSort<K, C, PAIRS> {
    /// Does the work of the block with the first of these `indices`, and returns whether that of the second has any.
    #[inline(always)]
    fn work(&self, shared: Shared<K, PAIRS, WAYS>, indices: [u32; 2]) -> bool {
        let (merger, len) = (&self.merger, self.len.resolve());
        let [tile, next] = indices.map(|index| index * self.tiles_of_block);
        let runs =
            Pass { merger, input: &self.input, doublings: 2 * self.pass.saturating_sub(1), len };
        match self.step {
            Step::CopyIfEven | Step::CopyIfOdd => {
                if (self.passes_done(len) % 2 == 1) == (self.step == Step::CopyIfOdd) {
                    merger.copy(merger.part(self.input, 0, len), merger.outputs, Workers::grid());
                }
                return false;
            }
            _ if merger.first_of(tile) >= len => return false,
            Step::SortTiles => self.sort_tile(shared, tile, len),
            _ if self.passes_done(len) < self.pass
                || len <= self.merger.tuning.run_len(self.pass) =>
            {
                return false;
            }
            Step::Search => merger.split_tiles(&runs, tile),
            Step::Merge => {
                if merger.merge_tile(shared, &runs, tile) {
                    assert!(u64::from(self.pass) < self.failures.len());
                    // SAFETY: the word exists.
                    unsafe {
                        atomic::store_u32(self.failures.part(self.pass.into(), 1).address(), 1)
                    }
                }
            }
        }
        merger.first_of(next) < len
    }

    /// How many passes of earlier launches came before any that crossed, or that `len` items had no need of.
    fn passes_done(&self, len: u64) -> u32 {
        let pass = warp::lane();
        let is_needed = (1..self.pass).contains(&pass) && self.merger.tuning.run_len(pass) < len;
        warp::ballot(pass == 0 || is_needed && self.failures.span().near(pass) == 0).trailing_ones()
    }

    /// The first pass. A tile that crosses stays as it was.
    #[inline(always)]
    fn sort_tile(&self, shared: Shared<K, PAIRS, WAYS>, tile: u32, len: u64) {
        if tile == 0 {
            self.failures.put(thread::index(), 0);
        }
        let (merger, first) = (&self.merger, self.merger.first_of(tile));
        let own = merger.part(self.input, first, (len - first).min(merger.tuning.tile.into()));
        let mut merge = shared.merge.load(&Joined::new([own.keys]), || own.values.prefetch());
        if merge.sort(&merger.order) {
            merger.copy(own, merger.outputs_of(tile), Workers::BLOCK);
        } else {
            merger.write(merge, || Joined::new([own.values]), tile);
        }
    }

    /// The temp storage of any run over at most `max_items`, with values of these `pieces`.
    pub fn temp_bytes(limits: &Limits, max_items: u64, pieces: Pieces) -> usize {
        Temp::bytes(|temp| Self::take(temp, Self::tuning(limits, max_items), max_items, pieces))
    }

    fn take(
        temp: &mut Temp,
        tuning: Tuning,
        len: u64,
        pieces: Pieces,
    ) -> (SpanMut<u32>, SpanMut<u64>, SpanMut<K>, SpanMut<u8>) {
        (
            temp.scratch(LANES.into()),
            tuning.splits(temp, len, WAYS),
            temp.scratch(len),
            temp.scratch(len * u64::from(pieces.bytes())),
        )
    }

    fn tuning(limits: &Limits, len: u64) -> Tuning {
        // Smaller tiles are sorted sooner, but it must not take a further pass to reach more multiprocessors.
        Tuning::new::<K, PAIRS, WAYS>(limits, len, |of, long| {
            (2..long).find(|&warps| of(warps).passes(len) == of(long).passes(len)).unwrap_or(long)
        })
    }

    /// Takes the temp storage of the sort, and gives its launches. Either output may be its input, if both are.
    pub fn launches(
        limits: &Limits,
        temp: &mut Temp,
        ((input, output), len): ((Span<K>, SpanMut<K>), Length),
        Payload { input: values, output: value_output, pieces }: Payload,
        order: C,
    ) -> impl Iterator<Item = Launch<Self>> + use<K, C, PAIRS> {
        let tuning = Self::tuning(limits, len.most());
        let (failures, splits, spare, spare_values) = Self::take(temp, tuning, len.most(), pieces);
        let keys = Buffers { input, output, spare };
        let values = Buffers { input: values, output: value_output, spare: spare_values };
        let pieces = pieces.widened(values.input.address() | value_output.address());

        let passes = tuning.passes(len.most());
        let is_swapped = !keys.is_in_place() && passes % 2 == 1;
        let launch = move |step, pass, Grid { blocks, warps, tiles }| {
            let (from, into) = match step {
                Step::CopyIfEven | Step::CopyIfOdd => (Stage::Spare, Stage::Output),
                _ => (Stage::after(pass, is_swapped), Stage::after(pass + 1, is_swapped)),
            };
            let input = Items { keys: keys.read(from), values: values.read(from) };
            let outputs = Outputs { keys: keys.write(into), values: values.write(into) };
            let merger = Merger { tuning, splits, outputs, pieces, order };
            Launch::new(
                Self { input, len, step, tiles_of_block: tiles, pass, failures, merger },
                blocks,
                warps,
            )
        };

        let (searches, tiles) = (
            tuning.search_grid(limits, len.most(), len.is_counted()),
            tuning.tile_grid(limits, len.most(), len.is_counted()),
        );
        let merges = (1..passes).flat_map(move |pass| {
            let search = searches.map(|grid| launch(Step::Search, pass, grid));
            search.into_iter().chain([launch(Step::Merge, pass, tiles)])
        });
        let copy = (passes > 1 || keys.is_in_place()).then(|| {
            let blocks = tiles.blocks.min(Self::BOUNDS.blocks * limits.multiprocessors);
            launch(
                if is_swapped { Step::CopyIfEven } else { Step::CopyIfOdd },
                passes,
                Grid { blocks, ..tiles },
            )
        });
        [launch(Step::SortTiles, 0, tiles)].into_iter().chain(merges).chain(copy)
    }
}
