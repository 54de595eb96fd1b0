//! Which kernels a top-k takes, and the size of their blocks.

use super::join::Lists;
use super::{KeyShape, Shared, Take, TopK, Winners};
use crate::block::Best;
use crate::launch::{Kernel, Launch, Limits};
use crate::memory::{IndexSpan, IndexSpanMut, Payload, Pieces, SharedCarver, Span, SpanMut, Temp};
use crate::number::{Bits, Number, WordOf};
use crate::ops::SortOrder;
use crate::segments::{Segments, ShortSort, Target, Windows};
use crate::tile::Shape;
use crate::warp::LANES;

/// Up to this length, sorting a segment takes fewer instructions than a block's fixed steps do.
const LONGEST_SORTED: u32 = 64;

const MOST_WARPS: u32 = 16;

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

impl<K: Number> TopK<K> {
    /// The greatest k. Twice as many candidates do not fit in the shared memory of every device.
    pub const MOST_K: u64 = 2048;

    /// Blocks of at least so many `warps`. Beside the k, they have room for half a tile if that fits.
    fn blocks(limits: &Limits, warps: u32, k: u32) -> Blocks {
        let warps = warps
            .max(k.div_ceil(Best::<WordOf<K>>::MOST_FOR_THREAD / 4 * LANES))
            .next_power_of_two()
            .min(MOST_WARPS);
        let bytes = |capacity| {
            SharedCarver::bytes(warps, |carver| Shared::<WordOf<K>>::new(carver, capacity))
        };
        let fitting = (1..=8)
            .rev()
            .map(|rows| k + rows * warps * LANES)
            .find(|&capacity| bytes(capacity) <= limits.shared_bytes);
        let capacity = fitting.expect("every device has room for the greatest k");
        Blocks { warps, capacity, resident: limits.resident_blocks::<Self>(warps, bytes(capacity)) }
    }

    /// The most windows for so many `items` in so many `segments`: each has a tile, and all run at once.
    fn most_windows(blocks: Blocks, items: u64, segments: u64) -> u32 {
        (items / u64::from(blocks.warps * KeyShape::<K>::ITEMS) + segments)
            .clamp(1, blocks.resident.into()) as u32
    }

    /// Takes what any search among at most so many `items` in so many `segments` would.
    pub fn reserve(limits: &Limits, temp: &mut Temp, (items, segments): (u64, u64), k: u64) {
        let windows = (0..=MOST_WARPS.ilog2()).map(|doublings| {
            Self::most_windows(Self::blocks(limits, 1 << doublings, k as u32), items, segments)
        });
        Lists::<WordOf<K>>::new(temp, windows.fold(0, u32::max), k as u32);
    }
}

impl<K: Number, I: Number> Request<K, I> {
    fn winners(&self) -> Winners<K> {
        let filler = if self.order.is_descending { K::LOWEST } else { K::HIGHEST };
        Winners { values: self.values, indices: IndexSpanMut::new(self.indices), k: self.k, filler }
    }

    /// The launch for the very short segments, if there can be any. A k of at most [`TopK::MOST_K`] needs it, unless it `is_flat`.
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

    /// Takes the temp storage for the other segments, or for all unless the short ones `are_done`, and gives the launches.
    pub fn launches(
        &self,
        limits: &Limits,
        temp: &mut Temp,
        are_done: bool,
    ) -> impl Iterator<Item = Launch<TopK<K>>> + use<K, I> {
        let ((keys, segments), k) = (self.input, self.k as u32);
        // A block that goes through a segment in a few tiles spends less of its time on the fixed steps, but a device that has
        // threads to spare should use them.
        let warp_tiles = segments.typical() / u64::from(KeyShape::<K>::ITEMS);
        let spare = u64::from(limits.multiprocessors * TopK::<K>::BOUNDS.blocks * MOST_WARPS)
            / segments.most().max(1);
        let blocks = TopK::<K>::blocks(
            limits,
            (warp_tiles / 8).max(warp_tiles.min(spare)).clamp(1, MOST_WARPS.into()) as u32,
            k,
        );

        let (tile, most) = (
            blocks.warps * KeyShape::<K>::ITEMS,
            TopK::<K>::most_windows(blocks, keys.len(), segments.most()),
        );
        let own_steps = segments.typical().clamp(16, tile.into()) as u32 + k;
        let mut windows = Windows { count: most, own_steps, fewest_cut: tile.into() };
        if let Some(width) = segments.width() {
            // Rows are all cut the same way, or not at all.
            let (rows, tiles) = (segments.most().max(1), width.div_ceil(tile.into()));
            windows = match (u64::from(most) / rows).min(tiles) {
                0 | 1 => Windows {
                    count: rows.min(16 * u64::from(blocks.resident)) as u32,
                    fewest_cut: u64::MAX,
                    ..windows
                },
                portions => Windows {
                    count: (rows * portions) as u32,
                    own_steps: (rows * portions) as u32,
                    ..windows
                },
            };
        }
        let (shortest, may_cut) =
            (if are_done { u64::from(LONGEST_SORTED) + 1 } else { 0 }, windows.may_cut(&segments));
        let kernel = TopK {
            keys,
            segments,
            windows,
            shortest,
            winners: self.winners(),
            lists: Lists::new(temp, if may_cut { windows.count } else { 0 }, k),
            capacity: blocks.capacity,
            is_sorted: self.is_sorted,
            is_join: false,
            order: self.order.into(),
        };
        let Blocks { warps, capacity, .. } = TopK::<K>::blocks(limits, MOST_WARPS, k);
        let joins =
            if segments.most() == 1 && segments.width().is_some() { 1 } else { windows.count };
        let join =
            may_cut.then(|| Launch::new(TopK { is_join: true, capacity, ..kernel }, joins, warps));
        (segments.longest() >= shortest)
            .then(|| Launch::new(kernel, windows.count, blocks.warps))
            .into_iter()
            .chain(join)
    }

    /// The launch that picks the results from an argsort's `order` of each segment.
    pub fn take_launch(&self, limits: &Limits, order: Span<I>) -> Launch<Take<K>> {
        Take::launch(limits, self.input, IndexSpan::new(order), self.winners())
    }
}
