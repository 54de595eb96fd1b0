//! How a select is cut into tiles.

use super::{Rule, Select, Sink};
use crate::grid::{TileSize, TileStates};
use crate::launch::{Bounds, Launch, Limits};
use crate::memory::{SharedCarver, SpanMut, Temp};
use crate::tile::{Counted, Shape, Source};
use crate::warp::LANES;

const WARPS: u32 = 8;

/// The staging of a large input's tile.
const TILE_BYTES: u32 = 32 << 10;
/// Each step waits for its loads. Only the smallest records would have more.
const MOST_STEPS: u32 = 16;

/// How far ahead of its own tile a block prefetches, so that its successors' loads only go to L2. Much
/// further, and the output evicts lines before they are used. Narrow items take longer over a byte, so for them
/// the distance is one of items.
const PREFETCH_BYTES: u32 = 2048 << 10;
const NARROW_PREFETCH_ITEMS: u32 = 384 << 10;

impl<K: Source, V: Source, R: Rule<K::Item>, S: Sink<K::Item, V::Item>> Select<K, V, R, S> {
    const INPUT_BYTES: u32 = (size_of::<K::Item>() + size_of::<V::Item>()) as u32;

    /// As many blocks as leave each thread the registers that it needs.
    pub(super) const LAUNCH_BOUNDS: Bounds = {
        let (keys, values) = (size_of::<K::Item>(), size_of::<V::Item>());
        let (all_narrow, any_narrow) = (keys < 4 && values < 4, keys < 4 || values < 4);
        let blocks = match R::READS_NEIGHBOUR as u32 + S::WEIGHT {
            _ if Self::INPUT_BYTES > 32 => 1,
            0 if matches!(keys, 4 | 8 | 12 | 16) => 5,
            0 => 4,
            1 if !all_narrow && (keys < 8 || values != 8) => 4,
            3 if any_narrow => 2,
            _ => 3,
        };
        Bounds { threads: WARPS * LANES, blocks }
    };

    /// A block has fewer warps than usual only for very large items.
    fn tile_size(limits: &Limits, record_bytes: u32) -> TileSize {
        let step =
            SharedCarver::bytes(1, |carver| S::staging(carver, S::Shape::ITEMS, record_bytes));
        let warps = ((TILE_BYTES + step / 2) / step).clamp(1, WARPS);
        let wanted = TILE_BYTES.div_ceil(warps * step.max(S::Shape::ITEMS * Self::INPUT_BYTES / 2));
        // At least two blocks to a multiprocessor, so that one loads while the other waits.
        let steps =
            wanted.min((limits.shared_bytes / 2 - (2 << 10)) / (warps * step)).clamp(1, MOST_STEPS);
        TileSize { warps, steps, may_widen: Self::LAUNCH_BOUNDS.blocks >= 4 }
    }

    /// The temp storage of any run over at most `max_items`, given the sink's record size. It never shrinks as they grow.
    pub fn temp_bytes(limits: &Limits, max_items: u64, record_bytes: u32) -> usize {
        let tiles = Self::tile_size(limits, record_bytes).most_tiles::<S::Shape>(limits, max_items);
        Temp::bytes(|temp| TileStates::<S::Total, true>::new(temp, tiles))
    }

    /// The launch that selects from these inputs. It is `in_place` if the sink's output is one of them.
    pub fn launch(
        limits: &Limits,
        temp: &mut Temp,
        (keys, values): (Counted<K>, Counted<V>),
        rule: R,
        (sink, count): (S, SpanMut<u64>),
        in_place: bool,
    ) -> Launch<Self> {
        let (size, bytes) =
            (Self::tile_size(limits, sink.record_bytes()), Self::INPUT_BYTES + sink.record_bytes());
        let ahead = if bytes < 4 { NARROW_PREFETCH_ITEMS } else { PREFETCH_BYTES / bytes };
        // The wider input gets the aligned vectors.
        let (tiling, tiles, warps) = if size_of::<V::Item>() > size_of::<K::Item>() {
            size.cut::<S::Shape>(limits, &values.source, ahead)
        } else {
            size.cut::<S::Shape>(limits, &keys.source, ahead)
        };
        let (tiling, blocks) = tiling.grid(limits, tiles, keys.has_count() || values.has_count());
        let states = TileStates::new(temp, tiles.into());
        Launch::new(
            Self { keys, values, count, states, tiling, in_place, sink, rule },
            blocks,
            warps,
        )
    }
}
