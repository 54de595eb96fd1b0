//! How a select is cut into tiles.

use super::{Rule, Select, Sink};
use crate::block::{Scan, Sector};
use crate::launch::{Geometry, Limits, QUICK_FILL_BYTES};
use crate::memory::Source;
use crate::warp::{Batch, LANES, Shape};
use bytemuck::Pod;

const WARPS: u32 = 8;

/// The staging of a large input's tile. Larger tiles make fewer look-backs, but fewer of them fit.
const TILE_BYTES: u32 = 32 << 10;

/// How far ahead of its own tile a block prefetches, so that its successors' loads only go to L2. Much
/// further, and the output evicts lines before they are used. Narrow items take longer over a byte, so for them
/// the distance is one of items.
const PREFETCH_BYTES: u32 = 2048 << 10;
const PREFETCH_ITEMS: u32 = 512 << 10;

/// A grid of fewer tiles for each multiprocessor starts all at once, so a block prefetches its own.
const TILES_TO_STREAM: u32 = 8;

/// How one run is cut up.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tiling {
    /// Empty places before the first item, which align the runs of the wider input.
    pub(super) lead: u32,
    /// Batches in a warp's chunk.
    pub(super) batches: u32,
    /// The tile that a block prefetches, counted from its own.
    pub(super) prefetch_ahead: u32,
}

impl<K: Pod, V: Pod, R: Rule<K>, S: Sink<K, V>> Select<K, V, R, S> {
    const INPUT_BYTES: u32 = (size_of::<K>() + size_of::<V>()) as u32;

    /// Up to 48, 64, 80 and 128, a multiprocessor holds five, four, three and two blocks. Within those steps,
    /// these are limits at which ptxas spills in no built-in kernel.
    pub(super) const MOST_REGISTERS: u32 = {
        let (keys, values) = (size_of::<K>(), size_of::<V>());
        let (all_narrow, any_narrow) = (keys < 4 && values < 4, keys < 4 || values < 4);
        match R::WEIGHT + S::WEIGHT {
            _ if Self::INPUT_BYTES > 32 => 255,
            0 if matches!(keys, 4 | 8 | 12 | 16) => 48,
            0 if keys == 1 => 60,
            0 if keys == 2 => 62,
            0 => 64,
            1 if !all_narrow => 64,
            3 if any_narrow => 128,
            3 => 79,
            _ => 80,
        }
    };

    /// Whether a block may have twice its usual warps.
    const MAY_WIDEN: bool = Self::MOST_REGISTERS <= 64;

    /// Warps in a block: fewer than usual only for very large items.
    fn warps() -> u32 {
        let staged = S::staging_bytes(S::Shape::ITEMS);
        ((TILE_BYTES + staged / 2) / staged).clamp(1, WARPS)
    }

    fn most_batches(limits: &Limits) -> u32 {
        let staged = Self::warps() * S::staging_bytes(S::Shape::ITEMS);
        let wanted = TILE_BYTES
            .div_ceil(staged.max(Self::warps() * S::Shape::ITEMS * Self::INPUT_BYTES / 2));
        // At least two blocks to a multiprocessor, so that one loads while the other waits.
        wanted.min((limits.shared_bytes / 2 - (2 << 10)) / staged).max(1)
    }

    fn smallest_tile() -> u64 {
        (Self::warps() * S::Shape::ITEMS).into()
    }

    /// An upper bound on the tiles of any run over at most `max_items`. It never shrinks as they grow.
    pub fn most_tiles(limits: &Limits, max_items: u64) -> u64 {
        let smallest = (max_items + u64::from(S::Shape::RUN)).div_ceil(Self::smallest_tile());
        let while_growing = smallest.min(limits.multiprocessors.into());
        while_growing.max(smallest.div_ceil(Self::most_batches(limits).into()))
    }

    /// Cuts up a run over these inputs.
    pub fn tile(limits: &Limits, keys: Source<K>, values: Source<V>) -> (Tiling, Geometry) {
        let to_alignment = if size_of::<V>() > size_of::<K>() {
            Batch::<V, S::Shape>::items_to_alignment(values.span.start)
        } else {
            Batch::<K, S::Shape>::items_to_alignment(keys.span.start)
        };
        let lead = to_alignment.wrapping_neg() % S::Shape::RUN;

        let smallest = (keys.span.len + u64::from(lead)).div_ceil(Self::smallest_tile()).max(1);
        // Tiles grow once every multiprocessor has one, or borrowed storage would be slow to fill.
        let few = limits.multiprocessors.min(QUICK_FILL_BYTES / size_of::<Sector>() as u32);
        let batches = smallest.div_ceil(few.into()).min(Self::most_batches(limits).into()) as u32;
        let blocks = smallest.div_ceil(batches.into()) as u32;

        // A small grid has threads to spare, and twice the warps finish a tile sooner.
        let widens =
            Self::MAY_WIDEN && blocks <= 2 * limits.multiprocessors && batches.is_multiple_of(2);
        let (warps, batches) =
            if widens { (2 * Self::warps(), batches / 2) } else { (Self::warps(), batches) };

        let capacity = batches * S::Shape::ITEMS;
        let ahead = PREFETCH_ITEMS.min(PREFETCH_BYTES / Self::INPUT_BYTES) / (warps * capacity);
        let streams = blocks > TILES_TO_STREAM * limits.multiprocessors;
        let prefetch_ahead = if streams { ahead.min(limits.multiprocessors) } else { 0 };
        let shared_bytes =
            Scan::<S::Carry>::shared_bytes(warps) + warps * S::staging_bytes(capacity);
        (
            Tiling { lead, batches, prefetch_ahead },
            Geometry { blocks, threads: warps * LANES, shared_bytes },
        )
    }
}
