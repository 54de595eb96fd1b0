//! How a scan is cut into tiles.

use super::{Form, Heads, Scan};
use crate::grid::{TileSize, TileStates};
use crate::launch::{Bounds, Launch, Limits};
use crate::memory::{SharedCarver, SpanMut, Temp};
use crate::ops::{Recoded, Reducer, Transform};
use crate::tile::{Counted, Shape, Source};
use crate::warp::LANES;
use bytemuck::Pod;
use core::marker::PhantomData;
use core::ops::RangeInclusive;

const WARPS: u32 = 8;

/// The shared memory of one step of a block. Only very large items get fewer warps for it.
const STEP_BYTES: u32 = 32 << 10;

/// What the tiles on a multiprocessor move together, as the mean of their input and output: enough to keep memory busy
/// while they look back. With a third more, an H100 takes a fifth longer.
const RESIDENT_BYTES: u32 = 96 << 10;
const MOST_STEPS: u32 = 4;

/// How much input each multiprocessor prefetches: what its tiles leave of `RESIDENT_BYTES`, within these bounds.
const PREFETCH_BYTES: RangeInclusive<u32> = 5 << 10..=24 << 10;

/// The shape of a scan from `I` into `T` with the heads `H`.
pub struct ShapeFor<I, H, T>(PhantomData<(I, H, T)>);

impl<I: Source, H: Heads, T> Shape for ShapeFor<I, H, T> {
    const ITEM_BYTES: usize = {
        let values = if size_of::<I::Item>() > size_of::<T>() {
            size_of::<I::Item>()
        } else {
            size_of::<T>()
        };
        if H::SHAPE_BYTES > values { H::SHAPE_BYTES } else { values }
    };
    /// Sixty-four bytes, each unpacked to a register, would be too many.
    const VECTOR_LIMIT: usize = if Self::ITEM_BYTES == 1 { 2 } else { 4 };
}

impl<I, H, X, R, T> Scan<I, H, X, R>
where
    I: Source,
    H: Heads,
    X: Transform<I::Item, Output = T>,
    R: Reducer<T>,
    T: Pod,
{
    const WARP_TILE_ITEMS: u32 = ShapeFor::<I, H, T>::ITEMS;
    const INPUT_BYTES: u32 = (size_of::<I::Item>() + H::KEY_BYTES) as u32;
    const OUTPUT_BYTES: u32 = size_of::<T>() as u32;

    /// As many blocks as leave each thread the registers that it needs.
    pub(super) const LAUNCH_BOUNDS: Bounds = Bounds {
        threads: WARPS * LANES,
        blocks: match ShapeFor::<I, H, T>::ITEM_BYTES {
            33.. => 1,
            9.. => 2,
            1 | 2 if Self::FILLER.is_none() => 2,
            1 if Self::FILLER.is_some() && size_of::<R>() == 0 => 4,
            4 if Self::FILLER.is_some() => 4,
            _ => 3,
        },
    };

    /// The tile of a large input, and the most steps that there is room for in a small one.
    fn tile_size(limits: &Limits) -> (TileSize, u32) {
        let step = SharedCarver::bytes(1, |carver| Self::waiting(carver, 1));
        let (warps, blocks) = ((STEP_BYTES / step).clamp(1, WARPS), Self::LAUNCH_BOUNDS.blocks);
        let room = |blocks: u32| {
            (limits.shared_bytes * 7 / 8 / (blocks * warps * step)).clamp(1, MOST_STEPS)
        };
        let moved = warps * Self::WARP_TILE_ITEMS * (Self::INPUT_BYTES + Self::OUTPUT_BYTES) / 2;
        let steps = (RESIDENT_BYTES / (blocks * moved)).clamp(1, room(blocks));
        (TileSize { warps, steps, may_widen: blocks >= 2 }, room(1))
    }

    /// How many items past its own tile a block prefetches.
    fn prefetch_distance(limits: &Limits, size: TileSize) -> u32 {
        let items = Self::LAUNCH_BOUNDS.blocks * size.warps * size.steps * Self::WARP_TILE_ITEMS;
        let bytes = Self::INPUT_BYTES.max(Self::OUTPUT_BYTES);
        let spare = RESIDENT_BYTES.saturating_sub(items * bytes);
        spare.clamp(*PREFETCH_BYTES.start(), *PREFETCH_BYTES.end()) * limits.multiprocessors / bytes
    }

    /// The temp storage of any run over at most `max_items`. It never shrinks as they grow.
    pub fn temp_bytes(limits: &Limits, max_items: u64) -> usize {
        let small = (max_items / u64::from(Self::WARP_TILE_ITEMS) + 2).min(LANES.into());
        let tiles = Self::tile_size(limits).0.most_tiles::<ShapeFor<I, H, T>>(limits, max_items);
        Temp::bytes(|temp| TileStates::<T, false>::new(temp, tiles.max(small)))
    }

    /// The launch that scans `input` into `output`, which is at least as long.
    pub fn launch(
        limits: &Limits,
        temp: &mut Temp,
        (input, heads): (Counted<I>, H),
        (transform, op): (X, R),
        (output, form): (SpanMut<T>, Form<T>),
    ) -> Launch<Self> {
        // A tiny input takes one block and no look-back. A small one is spread over one group of tiles, which makes
        // the look-back a single trip. A middling one gets a tile for each multiprocessor.
        let (mut size, most_steps) = Self::tile_size(limits);
        let warp_tiles = TileSize::warp_tiles::<ShapeFor<I, H, T>>(&input.source);
        if warp_tiles <= (LANES * size.warps).into() {
            let warps = if warp_tiles <= size.warps.into() {
                warp_tiles
            } else {
                warp_tiles.div_ceil(LANES.into()).max(2)
            };
            size = TileSize { warps: (warps as u32).min(size.warps), steps: 1, ..size };
        } else if warp_tiles <= (TileSize::few_tiles(limits) * size.warps * most_steps).into() {
            size.steps = most_steps;
        }
        let ahead = Self::prefetch_distance(limits, size);
        let (tiling, tiles, warps) = size.cut::<ShapeFor<I, H, T>>(limits, &input.source, ahead);
        let (tiling, blocks) = tiling.grid(limits, tiles, input.has_count() || heads.has_count());
        let states = TileStates::new(temp, tiles.into());
        Launch::new(
            Self { input, heads, output, states, tiling, form, transform, op: Recoded(op) },
            blocks,
            warps,
        )
    }
}
