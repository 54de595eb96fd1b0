//! A reduce of each row. Rows are all alike, so they need no path: each gets a team of lanes, or so many warps as suit its width.
//! Where a few long rows would leave the device idle, each gets several blocks, which send their totals to the last of them.

use super::Fold;
use super::portions::{FEWEST_OF_WARP, fold_long};
use super::segmented::Outputs;
use super::teams::{IN_FLIGHT, fold_team};
use crate::arch::thread;
use crate::block;
use crate::grid::Partials;
use crate::launch::{Bounds, Holes, Kernel, Launch, Limits};
use crate::memory::{SharedCarver, Temp};
use crate::segments::Segments;
use crate::tile::{Aligned, Shape, ShapeOf, Source};
use crate::warp::LANES;

const WARPS: u32 = 8;
const THREADS: u32 = WARPS * LANES;

/// The warp tiles that one warp takes, unless the rows fill the device with fewer warps.
const TILES_OF_WARP: u64 = 4;

/// How far ahead a team prefetches: about what the whole device has in flight, and a small part of L2.
const AHEAD_BYTES: u64 = 4 << 20;

/// The kernel that folds each row of `I` with `F`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RowReduce<I, F: Fold> {
    input: I,
    rows: Segments,
    /// The lanes of each row, as a power of two. With more than a warp's, a row has whole blocks.
    doublings: u32,
    /// Whether all rows are whole, aligned vectors.
    are_vectors: bool,
    /// Whether they have warps rather than teams.
    are_long: bool,
    /// A team's loads are too few to keep memory busy, so it prefetches what lies so many items on. Each member has `own` of those.
    ahead: u64,
    own: u32,
    partials: Partials<F::Total>,
    outputs: Outputs<F>,
    fold: F,
}

impl<I: Source<Item = F::Item>, F: Fold> Kernel for RowReduce<I, F> {
    const BOUNDS: Bounds = Bounds {
        threads: THREADS,
        blocks: match (size_of::<F::Item>(), size_of::<F::Total>()) {
            (4, 4) if F::HAS_NEUTRAL => 5,
            (2..=8, ..=16) if F::HAS_NEUTRAL => 4,
            (..=16, ..=16) => 3,
            _ => 1,
        },
    };
    const HOLES: Holes = Holes::filtered_if(F::FILTERS);
    type Shared = block::Reduce<F::Total>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        block::Reduce::new(carver)
    }

    fn run(&self, shared: Self::Shared) {
        let own = u64::from(thread::block_index()) * u64::from(thread::block_size())
            + u64::from(thread::index());
        let (row, lanes) = (own >> self.doublings, 1 << self.doublings);
        let ((first, len), mut member) = (self.rows.resolve().row(row), own as u32 & (lanes - 1));
        let items = self.input.part(first, len);
        let total = if self.are_long {
            let (warp, warps) = (member / LANES, lanes / LANES);
            let part = self.fold_share(items, (warp, warps));
            // It is the last block of a row that gets its total.
            member ^= (lanes - 1) & !(THREADS - 1);
            self.combine_shares(shared, part, warps)
        } else {
            self.input.prefetch_item(first + self.ahead + u64::from(member * self.own));
            match self.are_vectors {
                true => fold_team::<_, _, true>(&self.fold, items, 0, (member, lanes)),
                false => fold_team::<_, _, false>(&self.fold, items, 0, (member, lanes)),
            }
        };
        if member == 0 && len != 0 {
            self.outputs.finish(&self.fold, row, items, total);
        }
    }
}

impl<I: Source<Item = F::Item>, F: Fold> RowReduce<I, F> {
    /// Whether the warps of a row can take turns at its tiles, which keeps them close in memory.
    const INTERLEAVES: bool = F::COMMUTATIVE && F::HAS_NEUTRAL;

    /// Gives lane 0 the total of one `warp`'s share of a row's `items`.
    #[inline(always)]
    fn fold_share(&self, items: I, (warp, warps): (u32, u32)) -> Option<F::Total> {
        if Self::INTERLEAVES {
            return Some(fold_long(&self.fold, items, 0, (warp, warps)));
        }
        let tile = Aligned::<I>::WARP_TILE_ITEMS;
        let share = ((items.items().div_ceil(tile) + u64::from(warps - 1))
            >> warps.trailing_zeros())
            * tile;
        let (earlier, own) = (u64::from(warp) * share, items.part(u64::from(warp) * share, share));
        Some(fold_long(&self.fold, own, earlier, (0, 1)))
            .filter(|_| own.items() != 0)
            .or(self.fold.neutral())
    }

    /// Gives the first thread of a row's last block the total of its `warps`, each of which has its `part` in lane 0.
    #[inline(always)]
    fn combine_shares(
        &self,
        shared: block::Reduce<F::Total>,
        part: Option<F::Total>,
        warps: u32,
    ) -> Option<F::Total> {
        let (neutral, combine) =
            (self.fold.neutral(), |left, right| self.fold.combine(left, right));
        let (total, blocks) =
            (shared.combine_warps(part, warps.min(WARPS), neutral, combine), warps / WARPS);
        if !Self::INTERLEAVES || blocks <= 1 {
            return total;
        }
        self.partials.send(total);
        let next = thread::block_index() + 1;
        if next & (blocks - 1) != 0 {
            return None;
        }
        thread::barrier();
        shared.reduce(self.partials.receive_from(next - blocks, blocks), WARPS, neutral, combine)
    }

    /// Takes what any run with at most so many items would.
    pub fn reserve(limits: &Limits, temp: &mut Temp, max_items: u64) {
        let blocks = max_items / (u64::from(WARPS) * Aligned::<I>::WARP_TILE_ITEMS);
        Partials::<F::Total>::new(temp, limits.striding_blocks::<Self>(blocks, WARPS, 0));
    }

    /// The launch that folds each of the `rows` of `input`, unless those are no rows, or long ones that only a path shares out well.
    pub fn launch(
        limits: &Limits,
        temp: &mut Temp,
        (input, rows): (I, Segments),
        fold: F,
        outputs: Outputs<F>,
    ) -> Option<Launch<Self>> {
        let ([width, stride], vector) = (rows.width_and_stride()?, ShapeOf::<I::Item>::WIDTH);
        let are_vectors =
            input.is_aligned(0, vector) && (width | stride).is_multiple_of(vector.into());
        let (are_long, tile) = (width > FEWEST_OF_WARP.into(), Aligned::<I>::WARP_TILE_ITEMS);
        let lanes = match are_long {
            true => width.div_ceil(TILES_OF_WARP * tile).next_power_of_two() * u64::from(LANES),
            false => width
                .div_ceil(if are_vectors { tile / u64::from(LANES) } else { IN_FLIGHT.into() })
                .next_power_of_two()
                .min(LANES.into()),
        };
        // One lane of a team finishes its row. Where that is a search for an index, smaller teams leave fewer lanes idle.
        let lanes = if F::GIVES_INDEX && !are_long && lanes > 4 { lanes / 2 } else { lanes };
        // A count on the device may leave one row of many.
        if lanes > THREADS.into() && (!Self::INTERLEAVES || rows.is_counted()) {
            return None;
        }
        let spare = u64::from(limits.resident_blocks::<Self>(WARPS, 0)) / rows.most().max(1);
        let lanes = lanes.min(u64::from(THREADS) << spare.clamp(1, THREADS.into()).ilog2()) as u32;
        let threads = if lanes > LANES { lanes.min(THREADS) } else { THREADS };
        let blocks = rows.most().checked_mul(lanes.into())?.div_ceil(threads.into());
        let blocks = i32::try_from(blocks).ok()?.max(1) as u32;
        let kernel = Self {
            input,
            rows,
            doublings: lanes.ilog2(),
            are_vectors,
            are_long,
            ahead: (AHEAD_BYTES / size_of::<I::Item>().max(1) as u64).div_ceil(width) * stride,
            own: (width / u64::from(lanes)) as u32,
            partials: Partials::new(temp, if lanes > THREADS { blocks } else { 0 }),
            outputs,
            fold,
        };
        Some(Launch::new(kernel, blocks, threads / LANES))
    }
}
