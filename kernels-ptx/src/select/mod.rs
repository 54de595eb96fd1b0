//! Select, in one pass, and its relatives: partition, unique, indices, run lengths and reduce by key.
//!
//! Each warp compacts what it keeps of its share of a tile into shared memory.
//! A look-back over the tiles then tells each warp where its items go. The relatives differ only in the
//! [`Rule`] that picks items and the [`Sink`] that takes them.

mod by_key;
mod lengths;
mod records;
mod rule;
mod sink;
mod step;
mod three_way;
mod tuning;

pub use by_key::Totals;
pub use lengths::{Lengths, LongRuns};
pub use records::{AsRecords, Records};
pub use rule::{FirstOfRun, Passes, Rule, RunEdges};
pub use sink::{Keys, Positions, Sink, Values, WithKeys};
pub use three_way::ThreeWays;

use crate::arch::thread;
use crate::block;
use crate::grid::{LookBack, Share, Tile, TileStates, Tiling};
use crate::launch::{Bounds, Holes, Kernel};
use crate::memory::{self, SharedCarver, SpanMut};
use crate::ops::Plus;
use crate::tile::{Counted, Shape, Source};
use crate::warp::{self, Aggregate, Ranks};
use step::{Kept, Step};

/// The select kernel. `R` looks at the keys from `K`, and the values from `V` go along with them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Select<K: Source, V: Source, R, S: Sink<K::Item, V::Item>> {
    keys: Counted<K>,
    values: Counted<V>,
    /// Where the number of kept items goes.
    count: SpanMut<u64>,
    states: TileStates<S::Total, true>,
    tiling: Tiling,
    /// Whether the sink's output is one of the inputs.
    in_place: bool,
    sink: S,
    rule: R,
}

/// The shared memory of [`Select`].
#[derive(Clone, Copy)]
pub struct Shared<T, Staging> {
    /// The warps' counts within the tile, and the count of all earlier tiles.
    counts: block::Scan<u32>,
    earlier_tiles: memory::Shared<u64>,
    totals: block::Scan<T>,
    ticket: memory::Shared<u32>,
    staging: Staging,
}

impl<K: Source, V: Source, R: Rule<K::Item>, S: Sink<K::Item, V::Item>> Kernel
    for Select<K, V, R, S>
{
    const BOUNDS: Bounds = Self::LAUNCH_BOUNDS;
    const HOLES: Holes = Holes::filtered_if(Self::FILTERS);
    type Shared = Shared<S::Total, S::Staging>;

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        Shared {
            counts: block::Scan::new(carver, false),
            earlier_tiles: carver.take(1),
            totals: block::Scan::new(carver, true),
            ticket: carver.take(1),
            staging: S::staging(
                carver,
                self.tiling.steps * S::Shape::ITEMS,
                self.sink.record_bytes(),
            ),
        }
    }

    fn run(&self, shared: Self::Shared) {
        let inputs = || {
            let (keys, values) = (self.keys.resolve(), self.values.resolve());
            ((keys, values), keys.items().min(values.items()))
        };
        // SAFETY: nothing else happens here.
        unsafe {
            self.states.each_tile::<S::Shape, _>(
                self.tiling,
                shared.ticket,
                inputs,
                |inputs, tile| self.select(shared, inputs, tile),
            )
        }
    }
}

impl<K: Source, V: Source, R: Rule<K::Item>, S: Sink<K::Item, V::Item>> Select<K, V, R, S> {
    const HAS_TOTALS: bool = size_of::<S::Total>() != 0;
    /// A dropped row would still be a neighbour, or a reject.
    const FILTERS: bool = !R::READS_NEIGHBOUR && !S::TAKES_REJECTS;

    #[inline(always)]
    fn select(&self, mut shared: Shared<S::Total, S::Staging>, (keys, values): (K, V), tile: Tile) {
        let look_back = self.states.begin(&tile, warp::index() == 0 || Self::scans_totals());
        if tile.gains_from_prefetch() {
            tile.prefetch(&keys);
            tile.prefetch(&values);
        }

        let (share, mut count) = (tile.share::<S::Shape>(), 0);
        for (offset, tile) in share.steps() {
            let ((key_items, kept), (value_items, also_kept)) =
                (block::load_kept(&keys, &tile), block::load_kept(&values, &tile));
            let keep = self.rule.keep_among((&keys, &tile), &key_items, kept & also_kept);
            let keep = tile.trim(if Self::FILTERS { keep & kept & also_kept } else { keep });
            let ranks = Ranks::new(keep, count);
            count = ranks.end();
            let step = Step { offset, tile, keys: key_items, values: value_items, keep, ranks };
            self.sink.stage(&mut shared.staging, &step);
        }

        let kept = self.look_back(&shared, &share, count, look_back);
        // In place, a share that nothing moves is left alone, as the next tile may still be reading its last key.
        if !(R::READS_NEIGHBOUR && self.in_place && kept.through() == share.end_index()) {
            self.sink.store(&shared.staging, &share, kept);
        }
        if tile.is_last && thread::index() == thread::block_size() - 1 {
            self.count.set(0, S::count(kept.through()));
        }
    }

    /// The last warp looks back for the totals while the first does for the count.
    fn scans_totals() -> bool {
        Self::HAS_TOTALS && warp::index() == warp::count() - 1
    }

    /// Finds out what came before a share that keeps `count` items.
    fn look_back(
        &self,
        shared: &Shared<S::Total, S::Staging>,
        share: &Share,
        count: u32,
        look_back: LookBack<S::Total, true>,
    ) -> Kept<S::Total> {
        shared.counts.put(Aggregate { value: count, has_head: false });
        if Self::HAS_TOTALS {
            let has_head = S::HAS_RUNS && (count != 0 || share.reaches_end());
            shared.totals.put(Aggregate { value: S::open_total(&shared.staging), has_head });
        }
        thread::barrier();
        if warp::index() == 0 {
            shared.counts.scan(&Plus, |kept| {
                let wanted = S::TAKES_REJECTS || kept.value != 0;
                let before = look_back.count_before(kept.value, wanted, self.in_place);
                shared.earlier_tiles.set(warp::lane(), before);
                None
            });
        }
        if Self::scans_totals() {
            let op = self.sink.reducer();
            shared
                .totals
                .scan(op, |total| look_back.prefix(total, total.has_head || !S::HAS_RUNS, op));
        }
        thread::barrier();
        look_back.end();
        Kept {
            count,
            before: shared.earlier_tiles.nearest(0) + u64::from(shared.counts.get()),
            open_total: shared.totals.get(),
        }
    }
}
