//! The tiles of a merge, and the launches that it takes.

use super::tiles::Shared;
use crate::block;
use crate::launch::{Bounds, Limits};
use crate::memory::{SharedCarver, SpanMut, Temp};
use crate::warp::LANES;
use bytemuck::Pod;

/// The blocks that search for splits ahead of a merge have at most so many warps.
const SEARCH_WARPS: u32 = 4;

/// Those of a long input's tiles. Larger blocks have fewer splits to find, but too few of them to hide each other's waits.
const LONG_WARPS: u32 = 8;

/// How far ahead a block prefetches. Much further, and the output would push the lines out of L2 before they are used.
const PREFETCH_BYTES: u32 = 3 << 20;

/// The bounds of a kernel that merges keys `K`. A sort with values would spill within 64 registers.
pub(super) const fn bounds<K, const PAIRS: bool, const WAYS: usize>() -> Bounds {
    match size_of::<K>() {
        ..=8 if PAIRS && WAYS > 2 => Bounds { threads: 384, blocks: 2 },
        ..=8 => Bounds { threads: 512, blocks: 2 },
        9..=64 => Bounds { threads: 256, blocks: 2 },
        _ => Bounds { threads: 64, blocks: 4 },
    }
}

/// How one merge or sort is cut up.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Tuning {
    /// The results of a tile.
    pub(super) tile: u32,
    /// The warps that merge one.
    pub(super) warps: u32,
    /// The lanes that search for each split ahead of the merge, or 0 if nothing does.
    pub(super) team: u32,
    /// The tile that a block prefetches, counted from its own.
    pub(super) prefetch_ahead: u32,
}

impl Tuning {
    /// That of up to `len` results. `short_warps` chooses the warps for an input of a few tiles, given the tuning that each
    /// number of them makes, and the number for a long one.
    pub(super) fn new<K: Pod, const PAIRS: bool, const WAYS: usize>(
        limits: &Limits,
        len: u64,
        short_warps: impl Fn(&dyn Fn(u32) -> Self, u32) -> u32,
    ) -> Self {
        let fitting = |warps| Self::of_warps::<K, PAIRS, WAYS>(limits, warps);
        let of = |warps| fitting(warps).expect("no more warps than were found to fit");
        if let Some(one_tile) = (2..).map_while(fitting).find(|tuning| len <= tuning.tile.into()) {
            return one_tile;
        }
        let long = [LONG_WARPS, 4].into_iter().find_map(fitting).unwrap_or_else(|| of(2));
        let bytes = SharedCarver::bytes(long.warps, Shared::<K, PAIRS, WAYS>::new);
        let resident = limits.resident(bounds::<K, PAIRS, WAYS>(), long.warps, bytes);
        // Wider teams take fewer trips to memory, but read more of it.
        let samples = match long.tiles(len) / resident {
            // A block can search for its own splits as quickly as a launch would search for all.
            0..2 => return of(short_warps(&of, long.warps)),
            2..16 => 2 * WAYS,
            16..64 => WAYS,
            _ => 1,
        };
        let bytes = long.tile * size_of::<K>().max(1) as u32 * if PAIRS { 2 } else { 1 };
        Self { team: (samples * WAYS) as u32, prefetch_ahead: PREFETCH_BYTES / bytes, ..long }
    }

    /// That of blocks of so many `warps` that search for their own splits, if such a block fits. One of two warps always does.
    pub(super) fn of_warps<K: Pod, const PAIRS: bool, const WAYS: usize>(
        limits: &Limits,
        warps: u32,
    ) -> Option<Self> {
        let fits = warps * LANES <= bounds::<K, PAIRS, WAYS>().threads
            && SharedCarver::bytes(warps, Shared::<K, PAIRS, WAYS>::new) <= limits.shared_bytes;
        let tile = block::Merge::<K, PAIRS, WAYS>::capacity(warps);
        (fits || warps == 2).then_some(Self { tile, warps, team: 0, prefetch_ahead: 0 })
    }

    /// Those of a sort of `len` items.
    pub(super) fn passes(&self, len: u64) -> u32 {
        Self::passes_of(self.tiles(len))
    }

    /// Those of a sort of so many `tiles`: one that sorts each, and one for each time that runs get four times as long.
    pub(super) fn passes_of(tiles: u32) -> u32 {
        1 + tiles.next_power_of_two().ilog2().div_ceil(2)
    }

    /// That of a sort's whole run after so many `passes`, which are at least one.
    pub(super) fn run_len(&self, passes: u32) -> u64 {
        u64::from(self.tile) << (2 * (passes - 1))
    }

    /// The tiles of `len` results.
    pub(super) fn tiles(&self, len: u64) -> u32 {
        len.div_ceil(self.tile.into()) as u32
    }

    /// Room for the splits of `len` results, if they are searched for ahead.
    pub(super) fn splits(&self, temp: &mut Temp, len: u64, ways: usize) -> SpanMut<u64> {
        temp.scratch(if self.team == 0 { 0 } else { u64::from(self.tiles(len)) * ways as u64 })
    }

    /// The grid that searches for them, if there is one.
    pub(super) fn search_grid(&self, limits: &Limits, len: u64, is_counted: bool) -> Option<Grid> {
        let warps = self.warps.min(SEARCH_WARPS);
        let tiles = (warps * LANES).checked_div(self.team)?;
        Some(Grid {
            blocks: limits.capped(self.tiles(len).div_ceil(tiles), is_counted),
            warps,
            tiles,
        })
    }

    /// One that works on each tile.
    pub(super) fn tile_grid(&self, limits: &Limits, len: u64, is_counted: bool) -> Grid {
        Grid {
            blocks: limits.capped(self.tiles(len).max(1), is_counted),
            warps: self.warps,
            tiles: 1,
        }
    }
}

/// The size of a launch.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub(super) blocks: u32,
    pub(super) warps: u32,
    /// How many a block takes at once.
    pub(super) tiles: u32,
}
