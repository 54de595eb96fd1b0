//! The grid of a reduce. Its temp storage is a mailbox for that grid.

use super::{Fold, Reduce};
use crate::block;
use crate::launch::{Geometry, Limits};
use crate::warp::{LANES, Runs};

const FEWEST_WARPS: u64 = 4;

/// An input of up to this many goes to so few blocks that one warp receives all their totals.
const TINY_BATCHES: u64 = 256;

impl<F: Fold> Reduce<F> {
    const IS_SMALL: bool = size_of::<F::Item>() <= 16 && size_of::<F::Total>() <= 16;
    const THREADS: u32 = if Self::IS_SMALL { block::MOST_WARPS * LANES } else { 256 };
    pub(super) const MOST_REGISTERS: u32 = if Self::IS_SMALL { 64 } else { 255 };

    /// The most blocks of any launch over at most `len` items. It never shrinks as `len` grows.
    pub fn most_blocks(limits: &Limits, len: u64) -> u32 {
        let batches = len.div_ceil(Runs::<F::Item>::BATCH_ITEMS);
        batches.clamp(1, Self::full_grid(limits).into()) as u32
    }

    /// One wave of blocks, and no more than the last block has threads to receive totals with.
    fn full_grid(limits: &Limits) -> u32 {
        let shared_bytes = block::reduce_bytes::<F::Total>(Self::THREADS / LANES);
        limits.resident_blocks::<Self>(Self::THREADS, shared_bytes).min(Self::THREADS)
    }

    /// The launch for `len` items. A small input gets small blocks, to reach more multiprocessors.
    pub fn geometry(limits: &Limits, len: u64) -> Geometry {
        let batches = len.div_ceil(Runs::<F::Item>::BATCH_ITEMS);
        let blocks = if batches <= TINY_BATCHES { LANES } else { limits.multiprocessors };
        let spread = batches.div_ceil(blocks.into()).next_power_of_two();
        let warps = spread.clamp(FEWEST_WARPS, (Self::THREADS / LANES).into()) as u32;
        let blocks = batches
            .div_ceil(warps.into())
            .clamp(1, Self::full_grid(limits).min(warps * LANES).into());
        let shared_bytes = block::reduce_bytes::<F::Total>(warps);
        Geometry { blocks: blocks as u32, threads: warps * LANES, shared_bytes }
    }
}
