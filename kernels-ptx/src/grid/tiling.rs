//! How an input is cut up into tiles, which blocks take in order.
//!
//! Each warp takes a *share* of its block's tile, and goes through that in *steps* of one warp tile.

use crate::arch::warp;
use crate::launch::{Limits, QUICK_FILL_BYTES};
use crate::memory::strided;
use crate::tile::{Shape, Source, WarpTile};

/// The tiles whose states, at a sector each, borrowed storage can have filled quickly.
const QUICK_TILES: u32 = QUICK_FILL_BYTES / 32;

/// A grid of fewer tiles for each multiprocessor starts nearly all at once, so a block prefetches only its own.
const TILES_TO_STREAM: u32 = 8;

/// The largest tile that a kernel wants. Larger ones make fewer look-backs, but fewer of them fit.
#[derive(Clone, Copy)]
pub(crate) struct TileSize {
    pub(crate) warps: u32,
    pub(crate) steps: u32,
    /// Whether a multiprocessor has the registers for blocks of twice the warps.
    pub(crate) may_widen: bool,
}

impl TileSize {
    /// How many warp tiles it takes; at least one.
    pub(crate) fn warp_tiles<S: Shape>(source: &impl Source) -> u64 {
        (source.items() + u64::from(WarpTile::<S>::lead(source))).div_ceil(S::ITEMS.into()).max(1)
    }

    /// Tiles grow rather than pass this number, at which every multiprocessor has one or borrowed storage would be
    /// slow to fill.
    pub(crate) fn few_tiles(limits: &Limits) -> u32 {
        limits.multiprocessors.min(QUICK_TILES)
    }

    /// An upper bound on the tiles of any input of at most `max_items`. It never shrinks as they grow.
    pub(crate) fn most_tiles<S: Shape>(self, limits: &Limits, max_items: u64) -> u64 {
        let smallest = (max_items + u64::from(S::WIDTH)).div_ceil((self.warps * S::ITEMS).into());
        smallest.min(limits.multiprocessors.into()).max(smallest.div_ceil(self.steps.into()))
    }

    /// The tiling of `source`, with its tiles and their warps. Blocks prefetch `ahead` items past their own tile.
    pub(crate) fn cut<S: Shape>(
        self,
        limits: &Limits,
        source: &impl Source,
        ahead: u32,
    ) -> (Tiling, u32, u32) {
        let smallest = Self::warp_tiles::<S>(source).div_ceil(self.warps.into());
        let steps = smallest.div_ceil(Self::few_tiles(limits).into()).min(self.steps.into()) as u32;
        let tiles = smallest.div_ceil(steps.into()) as u32;

        // A small grid has threads to spare, and twice the warps finish a tile sooner.
        let widens =
            self.may_widen && tiles <= 2 * limits.multiprocessors && steps.is_multiple_of(2);
        let (warps, steps) = if widens { (2 * self.warps, steps / 2) } else { (self.warps, steps) };

        let (share, streams) = (steps * S::ITEMS, tiles > TILES_TO_STREAM * limits.multiprocessors);
        let prefetch_ahead = if streams { ahead / (warps * share) } else { 0 };
        (
            Tiling { lead: WarpTile::<S>::lead(source), steps, prefetch_ahead, is_capped: false },
            tiles,
            warps,
        )
    }
}

/// How one launch is cut up.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Tiling {
    /// Gaps before the first item, which align the vectors.
    pub(super) lead: u32,
    pub(crate) steps: u32,
    /// The tile that a block prefetches, counted from its own.
    pub(super) prefetch_ahead: u32,
    /// Whether the grid may have fewer blocks than there are tiles.
    pub(super) is_capped: bool,
}

impl Tiling {
    /// Whether an input of `len` items has a tile `index`. Even an empty one has a first.
    pub(super) fn has_tile<S: Shape>(self, index: u32, len: u64) -> bool {
        (index == 0) | (self.tile::<S>(index, len).start < len + u64::from(self.lead))
    }

    /// That tile.
    pub(super) fn tile<S: Shape>(self, index: u32, len: u64) -> Tile {
        let places = self.steps * S::ITEMS * warp::count();
        let start = u64::from(index) * u64::from(places);
        let is_last = start + u64::from(places) >= len + u64::from(self.lead);
        Tile { tiling: self, index, start, places, len, is_last }
    }
}

/// The tile of one block.
#[derive(Clone, Copy)]
pub struct Tile {
    tiling: Tiling,
    pub(super) index: u32,
    /// Its first place.
    start: u64,
    places: u32,
    len: u64,
    /// Whether no later tile has an item.
    pub(crate) is_last: bool,
}

impl Tile {
    /// Whether [`Self::prefetch`] is of use to a kernel that issues all the loads of a step at once.
    pub(crate) fn gains_from_prefetch(&self) -> bool {
        self.tiling.prefetch_ahead != 0 || self.tiling.steps > 1
    }

    /// Starts to bring this tile or a later one into L2. Its block then waits less for its loads, which leaves more
    /// of its time on the multiprocessor for the look-back.
    pub(crate) fn prefetch(&self, source: &impl Source) {
        let (first, len) = self.prefetched();
        source.part(first, len).prefetch();
    }

    /// The first item of that tile, and their number.
    pub(crate) fn prefetched(&self) -> (u64, u64) {
        let places = u64::from(self.places);
        (self.start + u64::from(self.tiling.prefetch_ahead) * places, places)
    }

    /// The share of this warp.
    pub(crate) fn share<S: Shape>(&self) -> Share {
        let Tiling { lead, steps, .. } = self.tiling;
        let start = self.start + u64::from(warp::index() * steps * S::ITEMS);
        Share { start, places: steps * S::ITEMS, lead, len: self.len }
    }
}

/// One warp's consecutive warp tiles.
#[derive(Clone, Copy)]
pub struct Share {
    /// Its first place.
    start: u64,
    places: u32,
    lead: u32,
    /// Items in the whole input.
    len: u64,
}

impl Share {
    /// Each warp tile that has an item, with its first place in the share.
    #[inline(always)]
    pub(crate) fn steps<S: Shape>(self) -> impl Iterator<Item = (u32, WarpTile<S>)> {
        let end = self.input_end().saturating_sub(self.start).min(self.places.into()) as u32;
        let (origin, first) = (self.origin(), self.leading_gaps());
        let step = move |offset: u32| {
            let places = if offset == 0 { first } else { 0 }..(end - offset).min(S::ITEMS);
            // SAFETY: those are the places whose indices are below the length, and `lead` is less than a vector.
            (offset, unsafe { WarpTile::new(origin.wrapping_add(offset.into()), places, self.len) })
        };
        strided(0, if first < end { end } else { 0 }, S::ITEMS).map(step)
    }

    pub(crate) fn places(&self) -> u32 {
        self.places
    }

    pub(crate) fn input_len(&self) -> u64 {
        self.len
    }

    pub(crate) fn is_first(&self) -> bool {
        self.start == 0
    }

    /// The index of the item at place 0, wrapping below zero.
    pub(crate) fn origin(&self) -> u64 {
        self.start.wrapping_sub(self.lead.into())
    }

    /// The gaps before its first item.
    pub(crate) fn leading_gaps(&self) -> u32 {
        if self.is_first() { self.lead } else { 0 }
    }

    /// The place after the input's last item.
    fn input_end(&self) -> u64 {
        self.len + u64::from(self.lead)
    }

    /// The index of its first item.
    pub(crate) fn first_index(&self) -> u64 {
        self.start.saturating_sub(self.lead.into()).min(self.len)
    }

    /// The index after its last item.
    pub(crate) fn end_index(&self) -> u64 {
        (self.start + u64::from(self.places - self.lead)).min(self.len)
    }

    /// Whether its last item, if it has any, is at the last place of a warp tile.
    pub(crate) fn fills_last_step<S: Shape>(&self) -> bool {
        !self.reaches_end() || self.input_end().is_multiple_of(S::ITEMS.into())
    }

    /// Whether no later share has an item.
    pub(crate) fn reaches_end(&self) -> bool {
        self.start + u64::from(self.places) >= self.input_end()
    }

    /// Whether it is the last share that has an item, or the first of an empty input.
    pub(crate) fn is_last(&self) -> bool {
        self.reaches_end() && self.start < self.input_end().max(1)
    }
}
