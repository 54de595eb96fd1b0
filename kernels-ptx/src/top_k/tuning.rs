//! Which kernels a top-k takes, and the size of their blocks.

use super::lists::{JOINED_AT_ONCE, Lists};
use super::search::KeyShape;
use super::{BOUNDS, Join, MOST_OWN, Search, Take, Winners};
use crate::block::Best;
use crate::launch::{Launch, Limits};
use crate::memory::{IndexSpan, IndexSpanMut, Payload, Pieces, SharedCarver, Span, SpanMut, Temp};
use crate::number::{Bits, Number, WordOf};
use crate::ops::SortOrder;
use crate::segments::{Segments, ShortSort, Target, Windows};
use crate::tile::Shape;
use crate::warp::LANES;

/// Up to this length, sorting a segment takes fewer instructions than a block's fixed steps do.
const LONGEST_SORTED: u32 = 64;

/// The greatest k of a search. Twice as many candidates do not fit in the shared memory of every device.
pub const MOST_K: u64 = 2048;

const MOST_WARPS: u32 = BOUNDS.threads / LANES;

/// One search for the first `k` of each segment.
#[derive(Clone, Copy)]
pub struct Request<K: Number, I> {
    /// The keys, and their segments.
    pub input: (Span<K>, Segments),
    /// How many of each are wanted. It is not 0.
    pub k: u64,
    /// Where they go.
    pub values: SpanMut<K>,
    /// Where their indices go.
    pub indices: SpanMut<I>,
    /// The order.
    pub order: SortOrder,
    /// Whether the results must be in that order too.
    pub is_sorted: bool,
}

/// The blocks of one launch.
#[derive(Clone, Copy)]
struct Blocks {
    warps: u32,
    capacity: u32,
    resident: u32,
}

impl Blocks {
    /// Blocks of at least so many `warps`. Beside the k, they have room for a few candidates of each thread.
    fn new<K: Number>(limits: &Limits, warps: u32, k: u32) -> Self {
        let warps = warps
            .max(k.div_ceil(Best::<WordOf<K>>::MOST_FOR_THREAD / 4 * LANES))
            .next_power_of_two()
            .min(MOST_WARPS);
        let bytes = |capacity| {
            SharedCarver::bytes(warps, |carver| Search::<K, false>::shared(carver, capacity))
        };
        let fitting = (1..=6)
            .rev()
            .map(|rows| k.max(256) + rows * warps * LANES)
            .find(|&capacity| bytes(capacity) <= limits.shared_bytes);
        let capacity = fitting.expect("every device has room for the greatest k");
        Self { warps, capacity, resident: limits.resident(BOUNDS, warps, bytes(capacity)) }
    }

    /// The most that share so many `items` in so many `segments`: each has a tile, and all run at once.
    fn sharing<K>(self, items: u64, segments: u64) -> u32 {
        (items / u64::from(self.warps * KeyShape::<K>::ITEMS) + segments)
            .clamp(1, self.resident.into()) as u32
    }
}

/// Takes what any search for `k` keys `K` among at most so many `items` in so many `segments` would.
pub fn reserve<K: Number>(limits: &Limits, temp: &mut Temp, (items, segments): (u64, u64), k: u64) {
    let blocks = (0..=MOST_WARPS.ilog2()).map(|doublings| {
        Blocks::new::<K>(limits, 1 << doublings, k as u32).sharing::<K>(items, segments)
    });
    Lists::<WordOf<K>>::new(temp, blocks.fold(0, u32::max), k as u32, false);
}

impl<K: Number, I: Number> Request<K, I> {
    fn winners(&self) -> Winners<K> {
        let filler = if self.order.is_descending { K::LOWEST } else { K::HIGHEST };
        Winners {
            values: self.values,
            indices: IndexSpanMut::new(self.indices),
            k: self.k,
            is_sorted: self.is_sorted,
            filler,
        }
    }

    /// The launch for the very short segments, if there can be any.
    pub fn short_launch(&self, limits: &Limits) -> Option<Launch<ShortSort<K>>> {
        let ((keys, segments), target) =
            (self.input, Target::first(self.k as u32, LONGEST_SORTED, self.winners().filler));
        let payload =
            Payload { input: Span::EMPTY, output: self.indices.cast(), pieces: Pieces::of::<I>() };
        let has_short = segments.width().is_none_or(|width| width <= LONGEST_SORTED.into());
        has_short.then(|| {
            ShortSort::launch(limits, segments, ((keys, self.values), payload), self.order, target)
        })
    }

    /// Whether the segments are rows that the search can give a block each.
    pub fn has_rows(&self) -> bool {
        self.input.1.width().is_some() && self.input.1.most() <= i32::MAX as u64
    }

    /// Takes the temp storage for the other segments, or for all unless the short ones `are_done`, and gives the launches of each
    /// attempt. With `ROWS` it must [have those](Self::has_rows).
    pub fn launches<const ROWS: bool>(
        &self,
        limits: &Limits,
        temp: &mut Temp,
        are_done: bool,
    ) -> impl Iterator<Item = (Launch<Search<K, ROWS>>, Option<Launch<Join<K>>>)> + use<K, I, ROWS>
    {
        let ((keys, segments), k, winners) = (self.input, self.k as u32, self.winners());
        // A block that goes through a segment in a few tiles spends less of its time on the fixed steps, but a device that has
        // threads to spare should use them.
        let (count, warp_tiles) =
            (segments.most().max(1), segments.typical() / u64::from(KeyShape::<K>::ITEMS));
        let spare = u64::from(limits.multiprocessors * BOUNDS.blocks * MOST_WARPS) / count;
        let blocks = Blocks::new::<K>(
            limits,
            (warp_tiles / 8).max(warp_tiles.min(spare)).clamp(1, MOST_WARPS.into()) as u32,
            k,
        );

        let (tile, most) = (
            u64::from(blocks.warps * KeyShape::<K>::ITEMS),
            blocks.sharing::<K>(keys.len(), count),
        );
        let windows = Windows {
            count: most,
            own_steps: segments.typical().clamp(16, tile) as u32 + k,
            fewest_cut: tile,
        };
        let tiles = segments.longest().div_ceil(tile).max(1);
        let tiles_of_portion = tiles.div_ceil((u64::from(most) / count).clamp(1, tiles));
        let portions = if ROWS { tiles.div_ceil(tiles_of_portion) as u32 } else { most };
        let (grid, may_cut) = if ROWS {
            (count as u32 * portions, portions > 1)
        } else {
            (most, windows.may_cut(&segments))
        };

        let is_sparing = may_cut && k > 64 && portions * k > JOINED_AT_ONCE;
        let lists = Lists::new(temp, if may_cut { grid } else { 0 }, k, is_sparing);
        let (shortest, order) =
            (if are_done { u64::from(LONGEST_SORTED) + 1 } else { 0 }, self.order.into());
        let search = Search {
            keys,
            segments,
            windows,
            portions,
            portion_len: tiles_of_portion * tile,
            shortest,
            lists,
            capacity: blocks.capacity,
            order,
            winners,
        };
        let joining = Blocks::new::<K>(
            limits,
            (portions * 4 * k).div_ceil(MOST_OWN as u32 * LANES).max(4),
            k,
        );
        let spacing = if ROWS { portions } else { 1 };
        let attempts = if segments.longest() < shortest { 0 } else { 1 + usize::from(is_sparing) };
        [lists, lists.again()].into_iter().take(attempts).map(move |lists| {
            let join = Join { keys, lists, spacing, capacity: joining.capacity, winners };
            (
                Launch::new(Search { lists, ..search }, grid, blocks.warps),
                may_cut.then(|| Launch::new(join, grid / spacing, joining.warps)),
            )
        })
    }

    /// The launch that picks the results from an argsort's `order` of each segment.
    pub fn take_launch(&self, limits: &Limits, order: Span<I>) -> Launch<Take<K>> {
        Take::launch(limits, self.input, IndexSpan::new(order), self.winners())
    }
}
