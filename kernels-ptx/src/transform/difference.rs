//! Each item less the one before it.

use super::{each_warp_tile, striding};
use crate::block;
use crate::grid::TileSize;
use crate::launch::{Bounds, Holes, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, SpanMut};
use crate::number::{Number, minus};
use crate::tile::{Counted, Hole, Items, Shape, ShapeOf, Source};
use crate::warp::{self, LANES};

const WARPS: u32 = 8;

/// Sixty-four bytes, each unpacked to a register, would be too many.
type Own<T> = ShapeOf<T, (), 2>;

/// The kernel of `adjacent_difference`. The first item is copied.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Difference<T> {
    input: Counted<Hole<T>>,
    output: SpanMut<T>,
}

impl<T: Number> Kernel for Difference<T> {
    const BOUNDS: Bounds = Bounds { threads: WARPS * LANES, blocks: 4 };
    const HOLES: Holes = Holes::Whole;
    type Shared = block::Exchange<T>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        block::Exchange::new(carver, Own::<T>::ITEMS)
    }

    fn run(&self, exchange: Self::Shared) {
        let input = self.input.resolve();
        each_warp_tile::<Own<T>>(&input, |tile| {
            let (items, first) = (block::load(&input, &tile), tile.first_of_input());
            let earlier =
                warp::predecessors(&items, &mut input.nearest(tile.origin().wrapping_sub(1)));
            let differences = Items::from_fn(|v| {
                let (own, earlier) = (items.vector(v), earlier.vector(v));
                move |i| match first.get(v, i) {
                    true => own[i as usize],
                    false => minus(own[i as usize], earlier[i as usize]),
                }
            });
            block::store(exchange, self.output, &tile, &differences);
        });
    }
}

impl<T: Number> Difference<T> {
    /// The launch that writes those of `input` to `output`, which is at least as long.
    pub fn launch(limits: &Limits, input: Counted<Hole<T>>, output: SpanMut<T>) -> Launch<Self> {
        let parts = TileSize::warp_tiles::<Own<T>>(&input.source).div_ceil(WARPS.into());
        striding(limits, Self { input, output }, parts, input.has_count())
    }
}
