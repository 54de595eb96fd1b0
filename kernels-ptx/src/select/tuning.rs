//! How a select is cut into tiles, and the temp storage that those need.

use super::{Carries, Select, Sink};
use crate::block::SUM_BYTES;
use crate::launch::{Carver, Geometry, Limits};
use crate::memory::{Global, Source, Span};
use crate::warp::{Batch, LANES, Shape};
use bytemuck::Pod;

pub(super) const REGISTERS: u32 = 64;
const WARPS: u32 = 8;

/// The staging of a large input's tile. Larger tiles make fewer look-backs, but fewer of them fit.
const TILE_BYTES: u32 = 48 << 10;

/// A small input is cut into this many tiles for each multiprocessor before tiles grow.
const TILES_TO_FILL: u32 = 4;

/// How far ahead of its own tile a block prefetches. A block that waits in the look-back has no loads
/// in flight; with this, memory stays busy anyway and the loads themselves only go to L2.
const PREFETCH_BYTES: u32 = 4 << 20;

/// How one run is cut up.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tiling {
    /// Empty places before the first item, which align the runs of the wider input.
    pub(super) lead: u32,
    /// Batches in a warp's chunk.
    pub(super) batches: u32,
    /// In tiles; 0 for no prefetch.
    pub(super) prefetch_ahead: u32,
}

/// The temp storage of one run.
#[derive(Debug)]
pub struct Temp<V> {
    /// The states of the look-back.
    pub states: Global<u64>,
    /// The words that must be zero before the launch, unless it is just the state of a single tile.
    pub zeroed: Span<u64>,
    levels: [Carries<V>; MOST_LEVELS],
}

/// Enough to bring the carries of the largest grid down to one warp.
const MOST_LEVELS: usize = 8;

impl<V: Pod> Temp<V> {
    fn carve(carver: &mut Carver, tiles: u64, carries: u64) -> Self {
        let zeroed = carver.take::<u64>(tiles + carries);
        let mut levels = [Carries::NONE; MOST_LEVELS];
        let mut targets = zeroed.part(tiles, carries);
        for level in levels.iter_mut().take_while(|_| carries != 0) {
            *level = Carries { targets, values: carver.take(targets.len).start };
            if targets.len <= LANES.into() {
                break;
            }
            targets = carver.take(targets.len.div_ceil(LANES.into()));
        }
        Self { states: zeroed.start, zeroed, levels }
    }

    /// The carries that the select itself writes.
    pub fn carries(&self) -> Carries<V> {
        self.levels[0]
    }

    /// Each level of carries with the one after it.
    pub fn levels(&self) -> impl Iterator<Item = (Carries<V>, Carries<V>)> {
        self.levels
            .windows(2)
            .map(|pair| (pair[0], pair[1]))
            .take_while(|(level, _)| level.targets.len != 0)
    }
}

impl<K: Pod, V: Pod, R, S: Sink<K, V>> Select<K, V, R, S> {
    const INPUT_BYTES: u32 = (size_of::<K>() + size_of::<V>()) as u32;

    /// Warps in a block: fewer than usual only for very large items.
    fn warps() -> u32 {
        (TILE_BYTES / S::staging_bytes(S::Shape::ITEMS)).clamp(1, WARPS)
    }

    fn most_batches(limits: &Limits) -> u32 {
        // At least two blocks to a multiprocessor, so that one loads while the other waits.
        let budget = TILE_BYTES.min(limits.shared_bytes / 2 - (1 << 10)) / Self::warps();
        let batch_bytes =
            S::staging_bytes(S::Shape::ITEMS).max(S::Shape::ITEMS * Self::INPUT_BYTES / 2);
        ((budget + 64) / batch_bytes).max(1)
    }

    fn smallest_tile() -> u64 {
        (Self::warps() * S::Shape::ITEMS).into()
    }

    /// An upper bound on the tiles of any run over at most `max_items`. It never shrinks as they grow.
    pub fn most_tiles(limits: &Limits, max_items: u64) -> u64 {
        let smallest = (max_items + u64::from(S::Shape::RUN)).div_ceil(Self::smallest_tile());
        let while_growing = smallest.min((limits.multiprocessors * TILES_TO_FILL).into());
        while_growing.max(smallest.div_ceil(Self::most_batches(limits).into()))
    }

    /// Carves the temp storage of a grid of `tiles`.
    pub fn carve(carver: &mut Carver, tiles: u64) -> Temp<V> {
        Temp::carve(
            carver,
            tiles,
            if S::HAS_CARRIES { tiles * u64::from(Self::warps()) } else { 0 },
        )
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
        let to_fill = limits.multiprocessors * TILES_TO_FILL;
        let batches =
            smallest.div_ceil(to_fill.into()).min(Self::most_batches(limits).into()) as u32;
        let blocks = smallest.div_ceil(batches.into()) as u32;

        let capacity = batches * S::Shape::ITEMS;
        let tile_bytes = Self::warps() * capacity * Self::INPUT_BYTES;
        let ahead = (PREFETCH_BYTES / tile_bytes).min(limits.multiprocessors);
        let prefetch_ahead = if blocks > to_fill { ahead } else { 0 };
        // The copy out of staging may read one word past it.
        let shared_bytes = SUM_BYTES + Self::warps() * S::staging_bytes(capacity) + 4;
        (
            Tiling { lead, batches, prefetch_ahead },
            Geometry { blocks, threads: Self::warps() * LANES, shared_bytes },
        )
    }
}
