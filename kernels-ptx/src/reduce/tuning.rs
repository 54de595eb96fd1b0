//! The grid of a reduce, and its temp storage.

use super::{Fold, Reduce};
use crate::block;
use crate::launch::{Carver, Geometry, Limits};
use crate::memory::Global;
use crate::warp::{LANES, Runs};
use bytemuck::Pod;

/// The temp storage of a reduce. A grid of one block does not touch it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Temp<T> {
    /// Zero before the launch, and again after it.
    pub ticket: Global<u32>,
    pub(super) present: Global<u32>,
    pub(super) partials: Global<T>,
}

impl<T: Pod> Temp<T> {
    /// Carves the storage of a grid of `blocks`.
    pub fn carve(carver: &mut Carver, blocks: u32) -> Self {
        Self {
            ticket: carver.take(1).start,
            present: carver.take(blocks.into()).start,
            partials: carver.take(blocks.into()).start,
        }
    }
}

impl<F: Fold> Reduce<F> {
    const IS_SMALL: bool = size_of::<F::Item>() <= 16 && size_of::<F::Total>() <= 16;
    const THREADS: u32 = if Self::IS_SMALL { 512 } else { 256 };
    pub(super) const MOST_REGISTERS: u32 = if Self::IS_SMALL { 64 } else { 255 };

    /// The launch for `len` items. The number of blocks never shrinks as `len` grows.
    pub fn geometry(limits: &Limits, len: u64) -> Geometry {
        let warps = Self::THREADS / LANES;
        let shared_bytes = block::reduce_bytes::<F::Total>(warps) + 1;
        // One wave of blocks, and no more than the last block has threads to read partials with.
        let most = limits.resident_blocks::<Self>(Self::THREADS, shared_bytes).min(Self::THREADS);
        let blocks =
            len.div_ceil(Runs::<F::Item>::BATCH_ITEMS * u64::from(warps)).clamp(1, most.into());
        Geometry { blocks: blocks as u32, threads: Self::THREADS, shared_bytes }
    }
}
