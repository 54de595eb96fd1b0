//! A stable merge sort in one launch. Its first phase sorts each tile, and each later one merges pairs of runs.
//!
//! No phase writes what it reads. So if a bad comparator makes a merge cross, the items are all still there. The remaining
//! merges are then left out, and the last phase copies what the one before the failure left.

use super::tiles::{Columns, Items, Merger, Outputs, Pair, Shared, Tasks};
use crate::arch::{atomic, math};
use crate::block;
use crate::grid::{self, Phase, Phases, Ticket};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{Buffers, Payload, Pieces, SharedCarver, Span, SpanMut, Stage, Temp};
use crate::ops::Comparator;
use crate::tile::{Length, Source};
use bytemuck::{Pod, Zeroable};

/// The kernel that sorts keys `K` in the order `C`, with or without values.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MergeSort<K, C, const PAIRS: bool> {
    keys: Buffers<K>,
    values: Buffers<u8>,
    len: Length,
    phases: Phases,
    /// Zero, or how many passes came before the one that crossed.
    failure: SpanMut<u32>,
    merger: Merger<K, C, PAIRS>,
}

/// How far a sort has got.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Progress {
    tasks: Tasks,
    /// How many passes are done.
    done: u32,
    /// Not zero if all that is left is to bring their result to the output.
    is_copy: u32,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Progress {}
// SAFETY: integers with no padding.
unsafe impl Pod for Progress {}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> Kernel for MergeSort<K, C, PAIRS> {
    const BOUNDS: Bounds = Merger::<K, C, PAIRS>::BOUNDS;
    type Shared = (Ticket<Progress>, Shared<K, PAIRS>);

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        (Ticket::new(carver), Shared::new(carver))
    }

    fn run(&self, (ticket, shared): Self::Shared) {
        let first = || {
            let tasks = self.merger.tasks(self.len.resolve());
            let is_last = tasks.passes() == 1 && !self.keys.is_in_place();
            Phase {
                tasks: tasks.all_tiles as u32,
                is_last,
                context: Progress { tasks, done: 0, is_copy: 0 },
            }
        };
        // SAFETY: the kernel does nothing else.
        unsafe {
            self.phases.each(
                ticket,
                first,
                (|_| {}, |before| self.next(before)),
                #[inline(always)]
                |progress, task| self.work(shared, progress, task),
            )
        }
    }
}

impl<K: Pod, C: Comparator<K>, const PAIRS: bool> MergeSort<K, C, PAIRS> {
    #[inline(always)]
    fn next(&self, Progress { tasks, done, .. }: Progress) -> Phase<Progress> {
        // SAFETY: the word exists.
        let has_failed = done != 0
            && self.failure.len() != 0
            && unsafe { atomic::load_u32(self.failure.address()) } == done;
        let (done, is_last) =
            (done + u32::from(!has_failed), has_failed || done + 1 == tasks.passes());
        Phase {
            tasks: tasks.count,
            is_last,
            context: Progress { tasks, done, is_copy: is_last.into() },
        }
    }

    #[inline(always)]
    fn work(
        &self,
        shared: Shared<K, PAIRS>,
        Progress { tasks, done, is_copy }: Progress,
        task: u32,
    ) {
        let (merger, passes) = (&self.merger, tasks.passes());
        let columns = || self.columns(passes, math::opaque(done));
        if is_copy != 0 {
            let own = u64::from(tasks.tiles * merger.tile);
            let columns = Columns {
                outputs: Outputs { keys: self.keys.output, values: self.values.output },
                ..columns()
            };
            return self.copy(
                columns,
                u64::from(task) * own,
                own.min(tasks.len - u64::from(task) * own),
            );
        }
        if done == 0 {
            let first = u64::from(task) * u64::from(merger.tile);
            return self.sort_tile(
                shared,
                (first, (tasks.len - first).min(merger.tile.into())),
                columns,
            );
        }
        let run = u64::from(merger.tile) << (done - 1);
        let pair = |tile: u32| {
            let start = u64::from(tile >> done) * 2 * run;
            let starts = [start, start + run];
            Pair {
                starts,
                lens: starts.map(|start| tasks.len.saturating_sub(start).min(run)),
                output: start,
            }
        };
        if merger.merge_tiles(shared, (tasks, task), columns(), pair) && self.failure.len() != 0 {
            // SAFETY: the word exists.
            unsafe { atomic::store_u32(self.failure.address(), done) }
        }
    }

    /// Those of the pass after so many that are `done`.
    #[inline(always)]
    fn columns(&self, passes: u32, done: u32) -> Columns<K> {
        let is_swapped = !self.keys.is_in_place() && passes % 2 == 1;
        let [from, into] = [done, done + 1].map(|done| Stage::after(done, is_swapped));
        Columns {
            inputs: [Items { keys: self.keys.read(from), values: self.values.read(from) }; 2],
            outputs: Outputs { keys: self.keys.write(into), values: self.values.write(into) },
        }
    }

    /// Sorts one tile. If that crosses, it stays as it was.
    #[inline(always)]
    fn sort_tile(
        &self,
        shared: Shared<K, PAIRS>,
        (first, len): (u64, u64),
        columns: impl Fn() -> Columns<K>,
    ) {
        let own = || self.merger.part(columns().inputs[0], first, len);
        let fetched = block::Merge::<K, PAIRS>::fetch([own().keys, Span::EMPTY]);
        own().values.prefetch();
        let merge = shared.merge.stage(&fetched);
        if merge.sort(&self.merger.order) {
            self.copy(columns(), first, len);
        } else {
            self.merger.write(
                merge,
                [own().values, Span::EMPTY],
                self.merger.outputs(columns().outputs, first, len),
            );
        }
    }

    /// Has the block bring `len` items from `first` on across, unless they are there.
    #[inline(always)]
    fn copy(&self, Columns { inputs, outputs }: Columns<K>, first: u64, len: u64) {
        let (input, output) =
            (self.merger.part(inputs[0], first, len), self.merger.outputs(outputs, first, len));
        grid::copy(input.keys.cast(), output.keys.cast(), grid::Workers::BLOCK);
        if PAIRS {
            grid::copy(input.values, output.values, grid::Workers::BLOCK);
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
        let (merger, warps) = Merger::new(limits, len.most(), pieces, order, |needed, most| {
            // Smaller tiles are sorted sooner, but it must not take a further pass to reach more multiprocessors.
            let (tiles, multiprocessors) =
                (needed.div_ceil(most).next_power_of_two(), u64::from(limits.multiprocessors));
            match tiles {
                1 => needed,
                _ if tiles > 2 * multiprocessors => most,
                _ => needed.div_ceil(tiles.max(1 << multiprocessors.ilog2())).max(8),
            }
        });
        if len.most() <= merger.tile.into() {
            // One block has no use for the counters, and one tile none for the failure.
            temp.take_to_zero();
        }
        let blocks = merger.most_tasks(len.most()).min(merger.resident);
        Launch::new(Self { keys, values, len, phases, failure, merger }, blocks, warps)
    }
}
