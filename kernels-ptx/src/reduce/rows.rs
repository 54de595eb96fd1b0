//! A reduce of each row. Rows are all alike, so they need no path: each gets a team of lanes, or so many warps as suit its width.

use super::Fold;
use super::portions::{FEWEST_OF_WARP, fold_long};
use super::segmented::Outputs;
use super::teams::{IN_FLIGHT, fold_team};
use crate::arch::thread;
use crate::block;
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::SharedCarver;
use crate::segments::Segments;
use crate::tile::{Aligned, Shape, ShapeOf, Source};
use crate::warp::LANES;

const WARPS: u32 = 8;

/// So many blocks on each multiprocessor keep memory busy.
const BLOCKS_THAT_FILL: u32 = 3;

/// The warp tiles that one warp takes, unless the rows fill the device with a block each.
const TILES_OF_WARP: u64 = 4;

/// The kernel that folds each row of `I` with `F`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RowReduce<I, F: Fold> {
    input: I,
    rows: Segments,
    /// The lanes of each row, as a power of two. With more than a warp's, a row has a block.
    doublings: u32,
    /// Whether all rows are whole, aligned vectors.
    are_vectors: bool,
    /// Whether they have warps rather than teams.
    are_long: bool,
    outputs: Outputs<F>,
    fold: F,
}

impl<I: Source<Item = F::Item>, F: Fold> Kernel for RowReduce<I, F> {
    const BOUNDS: Bounds = Bounds {
        threads: WARPS * LANES,
        blocks: match (size_of::<F::Item>(), size_of::<F::Total>()) {
            (4, 4) if F::HAS_NEUTRAL => 5,
            (2..=8, ..=16) if F::HAS_NEUTRAL => 4,
            (..=16, ..=16) => 3,
            _ => 1,
        },
    };
    type Shared = block::Reduce<F::Total>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        block::Reduce::new(carver)
    }

    fn run(&self, shared: Self::Shared) {
        let own = u64::from(thread::block_index()) * u64::from(thread::block_size())
            + u64::from(thread::index());
        let (row, lanes) = (own >> self.doublings, 1 << self.doublings);
        let ((first, len), member) = (self.rows.resolve().row(row), thread::index() & (lanes - 1));
        let items = self.input.part(first, len);
        let total = if self.are_long {
            let (warp, warps) = (member / LANES, lanes / LANES);
            let part = self.fold_share(items, (warp, warps));
            shared.combine_warps(part, warps, self.fold.neutral(), |left, right| {
                self.fold.combine(left, right)
            })
        } else if self.are_vectors {
            fold_team::<_, _, true>(&self.fold, items, 0, (member, lanes))
        } else {
            fold_team::<_, _, false>(&self.fold, items, 0, (member, lanes))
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

    /// The launch that folds each of the `rows` of `input`, unless those are no rows, or so long and few that they must be cut.
    pub fn launch(
        limits: &Limits,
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
        let are_many = rows.most() >= u64::from(BLOCKS_THAT_FILL * limits.multiprocessors)
            && !rows.is_counted();
        let lanes =
            if Self::INTERLEAVES && are_many { lanes.min((WARPS * LANES).into()) } else { lanes };
        let warps = if lanes > LANES.into() { lanes / u64::from(LANES) } else { WARPS.into() };
        let blocks =
            i32::try_from(rows.most().checked_mul(lanes)?.div_ceil(warps * u64::from(LANES)))
                .ok()?;
        let kernel =
            Self { input, rows, doublings: lanes.ilog2(), are_vectors, are_long, outputs, fold };
        (warps <= WARPS.into()).then(|| Launch::new(kernel, blocks.max(1) as u32, warps as u32))
    }
}
