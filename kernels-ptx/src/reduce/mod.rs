//! Reduce, in one launch.
//!
//! Every block folds its share of the input and sends the result to the last block, which folds those in
//! index order. So the result does not depend on timing.

mod folds;
mod portions;
mod rows;
mod segmented;
mod teams;
mod tuning;

pub use folds::{Count, Custom, First, FirstAndLast, FirstIndex, Fold, NO_INDEX, Sum};
pub use rows::RowReduce;
pub use segmented::{Outputs, SegmentedReduce};

use crate::arch::{math, thread};
use crate::block;
use crate::grid::Partials;
use crate::launch::{Bounds, Holes, Kernel};
use crate::memory::{SharedCarver, SpanMut, strided};
use crate::tile::{Aligned, Counted, Source};
use crate::warp::{self, LANES, join};
use bytemuck::cast;

/// Where the result of `F` goes, and its second part if it has one.
pub type Results<F> = (SpanMut<<F as Fold>::Result>, SpanMut<<F as Fold>::Second>);

/// The reduce kernel, which folds the items of `I` with `F`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reduce<I, F: Fold> {
    input: Counted<I>,
    partials: Partials<F::Total>,
    result: SpanMut<F::Result>,
    second: SpanMut<F::Second>,
    fold: F,
}

impl<I: Source<Item = F::Item>, F: Fold> Kernel for Reduce<I, F> {
    const BOUNDS: Bounds = Self::LAUNCH_BOUNDS;
    const HOLES: Holes = Holes::filtered_if(F::FILTERS);
    type Shared = block::Reduce<F::Total>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        block::Reduce::new(carver)
    }

    fn run(&self, shared: Self::Shared) {
        let combine = |left, right| self.fold.combine(left, right);
        if F::COMMUTATIVE {
            // The first warp tiles are on their way while the block works out exactly what to load.
            let items = Aligned::<I>::WARP_TILE_ITEMS * u64::from(warp::count());
            self.input.source.part(u64::from(thread::block_index()) * items, items).prefetch();
        }
        let input = self.input.resolve();
        self.partials.prefetch();

        // A small reduce spends its time fetching instructions, so both rounds share one copy of them.
        let (mut part, mut warps) = (self.fold_share(input), warp::count());
        let mut is_final = thread::grid_size() == 1;
        let total = loop {
            let total = shared.reduce(part, warps, self.fold.neutral(), combine);
            if is_final {
                break total;
            }
            self.partials.send(total);
            if thread::block_index() + 1 < thread::grid_size() {
                return;
            }
            thread::barrier();
            (part, warps) = (self.partials.receive(), thread::grid_size().div_ceil(LANES));
            // True, but hidden from the optimiser, which would peel the second round off again.
            is_final = math::opaque(1) != 0;
        };
        if thread::index() == 0 {
            let (result, second) = self.fold.finish(total.filter(|_| input.items() != 0), &input);
            self.result.set(0, result);
            self.second.set(0, second);
        }
    }
}

impl<I: Source<Item = F::Item>, F: Fold> Reduce<I, F> {
    /// Folds this warp's share of the input.
    fn fold_share(&self, input: I) -> Option<F::Total> {
        let input = Aligned::new(input);
        let own = thread::block_index() * warp::count() + warp::index();
        let warps = thread::grid_size() * warp::count();
        // Interleaved shares keep the whole grid on neighbouring memory, but lose the order.
        let warp_tiles = if F::COMMUTATIVE {
            strided(own.into(), input.warp_tiles(), warps.into())
        } else {
            let share = input.warp_tiles().div_ceil(warps.into());
            strided(u64::from(own) * share, u64::from(own + 1) * share, 1)
        };

        fold_warp_tiles(&self.fold, (&input, 0), warp_tiles, (|| own == 0, || own == warps - 1))
    }
}

/// Has the warp fold some `warp_tiles` of an `input` whose first item has the index `origin`, and either of its ragged ends. In
/// order, the result is in lane 0; otherwise each lane has a part.
#[inline(always)]
fn fold_warp_tiles<I: Source, F: Fold<Item = I::Item>>(
    fold: &F,
    (input, origin): (&Aligned<I>, u64),
    warp_tiles: impl Iterator<Item = u64>,
    (has_head, has_tail): (impl Fn() -> bool, impl Fn() -> bool),
) -> Option<F::Total> {
    let combine = |left, right| fold.combine(left, right);
    let absorb = |total, part| {
        let part = if F::COMMUTATIVE { part } else { warp::reduce(part, LANES, None, combine) };
        join(total, part, combine)
    };
    let ragged = |end: I, start: u64| {
        let lane = u64::from(warp::lane());
        end.get_kept(lane)
            .map(|(item, kept)| fold.fold_vector(&[item], kept, origin + start + lane))
    };

    // The only chain of any length is that of a lane's warp tiles, so that is where an `f32` sum needs `f64`.
    let (mut total, mut earlier) = (fold.neutral(), -0.0_f64);
    if has_head() {
        total = absorb(total, ragged(input.head, 0));
    }
    for index in warp_tiles {
        let Some(loaded) = input.load(index) else { break };
        if F::ADDS_F32 {
            earlier += total.replace(cast(-0.0_f32)).map_or(-0.0, |sum| cast::<_, f32>(sum).into());
        }
        for v in 0..Aligned::<I>::VECTORS {
            total = absorb(
                total,
                loaded.with_vector(v, |items, first| {
                    fold.fold_vector(items, loaded.kept(v), origin + first)
                }),
            );
        }
    }
    if has_tail() {
        total = absorb(total, ragged(input.tail, input.tail_start()));
    }
    if F::ADDS_F32 { total.map(|sum| combine(cast(earlier as f32), sum)) } else { total }
}
