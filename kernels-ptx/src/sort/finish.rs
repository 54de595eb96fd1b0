//! The last launch: it sorts the groups that the passes left, or all of a short input, in shared memory.

use super::Job;
use super::tuning::THREADS;
use crate::arch::thread;
use crate::block::{self, each_loaded};
use crate::grid::{self, Workers};
use crate::launch::{Bounds, Kernel};
use crate::memory::{Pieces, Shared, SharedCarver, Span, SpanMut, Stage, by_width, strided};
use crate::number::{Number, WordOf};
use crate::tile::{PiecesOrIndices, Source};
use core::ops::Range;

/// The kernel that finishes a sort of keys `K`, with values of any size or none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Finish<K: Number> {
    pub(super) job: Job<K>,
    /// The most items in a tile of this launch.
    pub(super) capacity: u32,
}

impl<K: Number> Kernel for Finish<K> {
    const BOUNDS: Bounds = Bounds { threads: THREADS, blocks: 2 };
    const HAS_WHOLE_BLOCKS: bool = true;
    type Shared = block::Sort<WordOf<K>>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        block::Sort::new(carver, self.capacity, self.job.pieces.width)
    }

    fn run(&self, sort: Self::Shared) {
        let (job, len) = (&self.job, self.job.len.resolve());
        let (is_short, mut from, mut tiles) = (len <= job.sizes.capacity.into(), Stage::Input, 1);
        if !is_short {
            let (plan, overflows) = (job.plan.span().near(0), job.overflows.span().near(0) != 0);
            from = plan.stage(
                plan.digits.count_ones() + if overflows { plan.varying.count_ones() } else { 0 },
            );
            if overflows || !plan.leaves_groups() {
                return self.copy(from, len);
            }
            tiles = len.div_ceil(job.sizes.spacing().into());
        }

        let (bounds, blocks) = (job.bounds.span(), u64::from(thread::grid_size()));
        let range = |tile: u64| {
            if is_short { 0..len } else { bounds.nearest(tile)..bounds.nearest(tile + 1) }
        };
        for tile in strided(thread::block_index().into(), tiles, blocks) {
            let (own, next) = (range(tile), range((tile + blocks).min(tiles - 1)));
            job.keys.read(from).part(next.start, next.end - next.start).prefetch();
            if !own.is_empty() {
                self.sort_tile(sort, from, own);
            }
        }
    }
}

impl<K: Number> Finish<K> {
    #[inline(always)]
    fn sort_tile(&self, sort: block::Sort<WordOf<K>>, from: Stage, range: Range<u64>) {
        let (job, first, len) = (&self.job, range.start, (range.end - range.start) as u32);
        let (keys, values, bytes) =
            (job.keys.read(from), job.values.read(from), u64::from(job.pieces.bytes()));
        values.part(first * bytes, u64::from(len) * bytes).prefetch();

        let own = keys.part(first, len.into());
        let order = sort.argsort(len, |place| job.order.ordered_bits(own.near(place)));
        let tile = Sorted { order, staging: sort.staging(), first, len };
        if job.wants_keys {
            tile.permute::<K>(keys.cast(), job.keys.output.cast(), 1);
        }
        let Pieces { width, count, .. } = job.pieces;
        by_width!(width, Piece => tile.permute::<Piece>(values, job.values.output, count));
    }

    /// Has the grid bring sorted items to the output.
    fn copy(&self, from: Stage, len: u64) {
        let job = &self.job;
        if job.wants_keys {
            grid::copy(
                job.keys.read(from).part(0, len).cast(),
                job.keys.output.cast(),
                Workers::grid(),
            );
        }
        let output = job.values.output.part(0, len * u64::from(job.pieces.bytes()));
        match job.values.read(from) {
            values if values.len() == 0 => grid::write_indices(output, job.pieces.width),
            values => grid::copy(values, output, Workers::grid()),
        }
    }
}

/// A tile whose order is known.
#[derive(Clone, Copy)]
struct Sorted {
    order: Shared<u16>,
    staging: Shared<u8>,
    first: u64,
    len: u32,
}

impl Sorted {
    /// Puts items of so many `pieces` in that order. The output may be the input.
    #[inline(always)]
    fn permute<P: Number>(self, input: Span<u8>, output: SpanMut<u8>, pieces: u32) {
        let (first, all) = (self.first * u64::from(pieces), u64::from(self.len * pieces));
        let (input, staged) =
            (PiecesOrIndices::<P>::new(input, first, all), self.staging.cast::<P>());
        let output = output.realigned::<P>().part(first, all);
        for piece in 0..pieces {
            each_loaded::<8, _>(
                self.len,
                |place| input.nearest(place * pieces + piece),
                |place, item| staged.set(place, item),
            );
            thread::barrier();
            each_loaded::<4, _>(
                self.len,
                |place| staged.nearest(self.order.nearest(place).into()),
                |place, item| output.put(place * pieces + piece, item),
            );
            thread::barrier();
        }
    }
}
