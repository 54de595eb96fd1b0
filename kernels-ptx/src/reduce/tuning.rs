//! The grid of a reduce. Its temp storage holds the partials of that grid.

use super::{Fold, Reduce, Results};
use crate::block;
use crate::grid::Partials;
use crate::launch::{Bounds, Launch, Limits};
use crate::memory::{SharedCarver, Temp};
use crate::tile::{Aligned, Counted, Source};
use crate::warp::LANES;

const FEWEST_WARPS: u64 = 4;

/// An input of up to this many goes to so few blocks that one warp receives all their totals.
const TINY_WARP_TILES: u64 = 256;

impl<I: Source<Item = F::Item>, F: Fold> Reduce<I, F> {
    pub(super) const LAUNCH_BOUNDS: Bounds =
        if size_of::<F::Item>() <= 16 && size_of::<F::Total>() <= 16 {
            Bounds { threads: block::Reduce::<F::Total>::MOST_WARPS * LANES, blocks: 2 }
        } else {
            Bounds { threads: 256, blocks: 1 }
        };
    const MOST_WARPS: u32 = Self::LAUNCH_BOUNDS.threads / LANES;

    /// One wave of blocks, and no more than the last block has threads to receive totals with.
    fn most_blocks(limits: &Limits, warps: u32) -> u64 {
        let shared_bytes = SharedCarver::bytes(Self::MOST_WARPS, block::Reduce::<F::Total>::new);
        limits.resident_blocks::<Self>(Self::MOST_WARPS, shared_bytes).min(warps * LANES).into()
    }

    /// The temp storage of any run over at most `max_items`. It never shrinks as they grow.
    pub fn temp_bytes(limits: &Limits, max_items: u64) -> usize {
        let warp_tiles = max_items.div_ceil(Aligned::<I>::WARP_TILE_ITEMS);
        let blocks = warp_tiles.clamp(1, Self::most_blocks(limits, Self::MOST_WARPS));
        Temp::bytes(|temp| Partials::<F::Total>::new(temp, blocks as u32))
    }

    /// The launch that folds `input`. A small one gets small blocks, to reach more multiprocessors.
    pub fn launch(
        limits: &Limits,
        temp: &mut Temp,
        input: Counted<I>,
        fold: F,
        (result, second): Results<F>,
    ) -> Launch<Self> {
        let warp_tiles = input.source.items().div_ceil(Aligned::<I>::WARP_TILE_ITEMS);
        let blocks = if warp_tiles <= TINY_WARP_TILES { LANES } else { limits.multiprocessors };
        let spread = warp_tiles.div_ceil(blocks.into()).next_power_of_two();
        let warps = spread.clamp(FEWEST_WARPS, Self::MOST_WARPS.into()) as u32;
        let blocks =
            warp_tiles.div_ceil(warps.into()).clamp(1, Self::most_blocks(limits, warps)) as u32;
        Launch::new(
            Self { input, partials: Partials::new(temp, blocks), result, second, fold },
            blocks,
            warps,
        )
    }
}
