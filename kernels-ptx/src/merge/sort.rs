//! A stable merge sort in one launch. Its first phase sorts each tile, and each later one merges pairs of runs.
//!
//! No phase writes what it reads. So if a bad comparator makes a merge cross, the items are all still there. The remaining
//! merges are then left out, and the last phase copies what the one before the failure left.

use super::tiles::{Columns, Items, Merger, Pair, Shared, Tasks};
use crate::arch::{atomic, math, thread};
use crate::grid::{self, Phases, Ticket};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Buffers, Payload, Pieces, SharedCarver, Span, SpanMut, Stage, Temp};
use crate::ops::Comparator;
use crate::tile::Length;
use bytemuck::Pod;

/// The kernel that sorts keys `K` in the order `C`, with or without values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MergeSort<K, C, const PAIRS: bool> {
    keys: Buffers<K>,
    values: Buffers<u8>,
    len: Length,
    phases: Phases,
    /// Zero, or one more than the phase that crossed.
    failure: SpanMut<u32>,
    merger: Merger<K, C, PAIRS>,
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> Kernel for MergeSort<K, C, PAIRS> {
    const BOUNDS: Bounds = Merger::<K, C, PAIRS>::BOUNDS;
    type Shared = (Ticket<Tasks>, Shared<K, PAIRS>);

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        (Ticket::new(carver), Shared::new(carver))
    }

    fn run(&self, (ticket, shared): Self::Shared) {
        let begin = || {
            let tasks = self.merger.tasks(self.len.resolve());
            (tasks.passes() + 1, tasks.count, tasks)
        };
        // SAFETY: the kernel does nothing else.
        unsafe {
            self.phases
                .each(ticket, begin, |phase, task, tasks| self.work(shared, tasks, phase, task))
        }
    }
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> MergeSort<K, C, PAIRS> {
    #[inline(always)]
    fn work(&self, shared: Shared<K, PAIRS>, tasks: Tasks, phase: u32, task: u32) {
        assert!(self.failure.len() != 0);
        let (merger, passes) = (&self.merger, tasks.passes());
        // SAFETY: the word exists.
        let failure = unsafe { atomic::load_u32(self.failure.address()) };
        // A failure in this very phase may or may not show yet, so it does not count.
        let failed = failure.checked_sub(1).filter(|&failed| failed < phase);
        let columns = || self.columns(passes, math::opaque(failed.unwrap_or(phase)));

        let has_crossed = if phase == passes {
            let own = u64::from(tasks.tiles * merger.tile);
            return self.copy(
                merger.part(columns().inputs[0], 0, tasks.len),
                u64::from(task) * own,
                own,
            );
        } else if phase == 0 {
            self.sort_tiles(shared, (tasks, task), columns)
        } else {
            let run = u64::from(merger.tile) << (phase - 1);
            let pair = |tile: u32| {
                let start = u64::from(tile >> phase) * 2 * run;
                let starts = [start, start + run];
                Pair {
                    starts,
                    lens: starts.map(|start| tasks.len.saturating_sub(start).min(run)),
                    output: start,
                }
            };
            failed.is_none() && merger.merge_tiles(shared, (tasks, task), columns, pair)
        };
        if has_crossed && thread::index() == 0 {
            // SAFETY: the word exists.
            unsafe { atomic::store_u32(self.failure.address(), phase + 1) }
        }
    }

    /// Those of the pass after so many that are `done`.
    #[inline(always)]
    fn columns(&self, passes: u32, done: u32) -> Columns<K> {
        let is_swapped = !self.keys.is_in_place() && passes % 2 == 1;
        let [from, into] = [done, done + 1].map(|done| Stage::after(done, is_swapped));
        Columns {
            inputs: [Items { keys: self.keys.read(from), values: self.values.read(from) }; 2],
            keys: self.keys.write(into),
            values: self.values.write(into),
        }
    }

    /// Sorts each tile of `task`, and returns whether any has crossed.
    #[inline(always)]
    fn sort_tiles(
        &self,
        shared: Shared<K, PAIRS>,
        (tasks, task): (Tasks, u32),
        columns: impl Fn() -> Columns<K>,
    ) -> bool {
        let mut has_crossed = false;
        for tile in tasks.tiles_of(task) {
            let first = || u64::from(math::opaque(tile)) * u64::from(self.merger.tile);
            let len = (tasks.len - first()).min(self.merger.tile.into()) as u32;
            let own = || self.merger.part(columns().inputs[0], first(), len.into());
            let keys = own().keys;
            let merge = shared.merge.load(len, |place| keys.near(place));
            merge.sort(&self.merger.order);
            has_crossed |= merge.has_crossed();
            self.merger.write(merge, [own().values, Span::EMPTY], (first(), len), columns());
        }
        has_crossed
    }

    /// Has the block bring `len` items from `first` on to the output, unless they are there.
    fn copy(&self, input: Items<K>, first: u64, len: u64) {
        let (input, bytes) =
            (self.merger.part(input, first, len), u64::from(self.merger.pieces.bytes()));
        grid::copy(
            input.keys.cast(),
            self.keys.output.part(first, len).cast(),
            grid::Workers::BLOCK,
        );
        if PAIRS {
            let values = input.values.part(0, input.keys.len() * bytes);
            grid::copy(
                values,
                self.values.output.part(first * bytes, len * bytes),
                grid::Workers::BLOCK,
            );
        }
    }

    /// The temp storage of any run over at most `max_items`, with values of these `pieces`.
    pub fn temp_bytes(max_items: u64, pieces: Pieces) -> usize {
        Temp::bytes(|temp| Self::take(temp, max_items, pieces))
    }

    fn take(
        temp: &mut Temp,
        len: u64,
        pieces: Pieces,
    ) -> (Phases, SpanMut<u32>, SpanMut<K>, SpanMut<u8>) {
        (
            Phases::new(temp),
            temp.zeroed(1),
            temp.scratch(len),
            temp.scratch(len * u64::from(pieces.bytes())),
        )
    }

    /// Takes the temp storage of the sort, and gives its launch. Either output may be its input, if both are.
    pub fn launch(
        limits: &Limits,
        temp: &mut Temp,
        ((input, output), len): ((Span<K>, SpanMut<K>), Length),
        Payload { input: values, output: value_output, pieces }: Payload,
        order: C,
    ) -> Launch<Self> {
        let (phases, failure, spare, spare_values) = Self::take(temp, len.most(), pieces);
        let keys = Buffers { input, output, spare };
        let values = Buffers { input: values, output: value_output, spare: spare_values };
        let pieces = pieces.widened(values.input.address() | value_output.address());
        let (merger, warps) = Merger::new(limits, len.most(), pieces, order);
        let blocks = merger.most_tasks(len.most()).min(merger.resident);
        Launch::new(Self { keys, values, len, phases, failure, merger }, blocks, warps)
    }
}
