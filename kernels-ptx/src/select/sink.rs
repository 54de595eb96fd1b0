//! Where a select's items go: first to the warp's staging in shared memory, then to the output.

use super::step::{Kept, Step};
use crate::block::Exchange;
use crate::grid::Share;
use crate::memory::{IndexSpanMut, SharedCarver, SpanMut, strided};
use crate::ops::Reducer;
use crate::tile::{Items, Shape, ShapeOf};
use crate::warp::{self, LANES};
use bytemuck::{Pod, Zeroable};

/// A select has too few registers for four vectors of single bytes.
pub(super) type SelectShape<A, B = ()> = ShapeOf<A, B, 2>;

/// Takes the items of a select over keys `K` and values `V`.
pub trait Sink<K: Pod, V: Pod>: Copy + 'static {
    /// The arrangement of a warp tile.
    type Shape: Shape;
    /// What a warp keeps of its share until it knows where that goes.
    type Staging: Copy;
    /// What runs of keys add up to, or `()`.
    type Total: Pod;
    /// Whether a total starts afresh at each kept item.
    const HAS_RUNS: bool = true;
    /// Whether it also outputs the items that are not kept.
    const TAKES_REJECTS: bool = false;
    /// How many steps of registers it needs beyond a plain select.
    const WEIGHT: u32 = 1;

    /// How many more it needs with [`WithKeys`].
    const KEYS_WEIGHT: u32 = 1;

    /// The size of the values that it moves as records, if it does.
    fn record_bytes(&self) -> u32 {
        0
    }

    /// What is written as the count, given how many items were `kept`.
    fn count(kept: u64) -> u64 {
        kept
    }

    /// Empty staging for a share of `places`.
    fn staging(carver: &mut SharedCarver, places: u32, record_bytes: u32) -> Self::Staging;

    /// Stages one warp tile.
    fn stage(&self, staging: &mut Self::Staging, step: &Step<K, V, Self::Shape>);

    /// The total of the share's last run, so far.
    fn open_total(_: &Self::Staging) -> Self::Total {
        Zeroable::zeroed()
    }

    /// Combines the parts of a run.
    fn reducer(&self) -> &impl Reducer<Self::Total> {
        &NoTotals
    }

    /// Writes the share out, after the items of earlier shares.
    fn store(&self, staging: &Self::Staging, share: &Share, kept: Kept<Self::Total>);
}

/// The operator of a sink that has nothing to combine.
#[derive(Clone, Copy)]
#[repr(C)]
struct NoTotals;

// SAFETY: it has no bytes.
unsafe impl Zeroable for NoTotals {}
// SAFETY: it has no bytes.
unsafe impl Pod for NoTotals {}

impl<T> Reducer<T> for NoTotals {
    fn combine(&self, left: T, _: T) -> T {
        left
    }
}

/// Stages the kept `items` from the front. With `PARTITION` the other places fill the staging from the back.
#[inline(always)]
fn stage<T: Pod, S: Shape, const PARTITION: bool>(
    staging: Exchange<T>,
    items: &Items<T, S>,
    step: &Step<impl Pod, impl Pod, S>,
) {
    // Single bytes go one at a time, and meet most in the banks when all are kept. Then they need not move at all.
    if S::ITEM_BYTES == 1 && step.ranks.end() == step.offset + S::ITEMS {
        return staging.step::<S>(step.offset).put(items);
    }
    staging.partition(items, step.keep, &step.ranks, PARTITION.then_some(step.offset));
}

/// [`stage`], of each item's place in the share.
#[inline(always)]
pub(super) fn stage_places<S: Shape, const PARTITION: bool>(
    staging: Exchange<u16>,
    step: &Step<impl Pod, (), S>,
) {
    let start = |v| step.offset + S::vector_start(v);
    stage::<u16, S, PARTITION>(staging, &Items::from_fn(|v| move |i| (start(v) + i) as u16), step);
}

/// Gives `copy` each range of staged slots: its first slot, the index in the output where it goes, and its length.
#[inline(always)]
pub(super) fn store_ranges<const PARTITION: bool>(
    share: &Share,
    kept: Kept<impl Pod>,
    copy: impl Fn(u32, u64, u32),
) {
    copy(0, kept.before, kept.count);
    if PARTITION {
        // The gaps before the input's first item were staged as rejects, at the very back.
        let rejected = (share.end_index() - share.first_index()) as u32 - kept.count;
        let rejected_through = share.end_index() - kept.through();
        copy(
            share.places() - share.leading_gaps() - rejected,
            share.input_len() - rejected_through,
            rejected,
        );
    }
}

fn store<T: Pod, const PARTITION: bool>(
    staging: Exchange<T>,
    share: &Share,
    output: SpanMut<T>,
    kept: Kept<impl Pod>,
) {
    store_ranges::<PARTITION>(share, kept, |first, start, len| {
        staging.copy_out(first, output.part(start, len.into()))
    });
}

/// Outputs the kept keys. With `PARTITION` the others follow, last first.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Keys<K, const PARTITION: bool = false>(pub SpanMut<K>);

impl<K: Pod, const PARTITION: bool> Sink<K, ()> for Keys<K, PARTITION> {
    type Shape = SelectShape<K>;
    type Staging = Exchange<K>;
    type Total = ();
    const TAKES_REJECTS: bool = PARTITION;
    const WEIGHT: u32 = PARTITION as u32;

    fn staging(carver: &mut SharedCarver, places: u32, _: u32) -> Exchange<K> {
        Exchange::new(carver, places)
    }

    #[inline(always)]
    fn stage(&self, staging: &mut Exchange<K>, step: &Step<K, (), Self::Shape>) {
        stage::<K, _, PARTITION>(*staging, &step.keys, step);
    }

    fn store(&self, staging: &Exchange<K>, share: &Share, kept: Kept<()>) {
        store::<K, PARTITION>(*staging, share, self.0, kept);
    }
}

/// Outputs the values of the kept keys. With `PARTITION` the others follow, last first.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Values<V, const PARTITION: bool = false>(pub SpanMut<V>);

impl<K: Pod, V: Pod, const PARTITION: bool> Sink<K, V> for Values<V, PARTITION> {
    type Shape = SelectShape<K, V>;
    type Staging = Exchange<V>;
    type Total = ();
    const TAKES_REJECTS: bool = PARTITION;

    fn staging(carver: &mut SharedCarver, places: u32, _: u32) -> Exchange<V> {
        Exchange::new(carver, places)
    }

    #[inline(always)]
    fn stage(&self, staging: &mut Exchange<V>, step: &Step<K, V, Self::Shape>) {
        stage::<V, _, PARTITION>(*staging, &step.values, step);
    }

    fn store(&self, staging: &Exchange<V>, share: &Share, kept: Kept<()>) {
        store::<V, PARTITION>(*staging, share, self.0, kept);
    }
}

/// Outputs the kept keys beside what another sink outputs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct WithKeys<K, S>(pub SpanMut<K>, pub S);

impl<K: Pod, V: Pod, S: Sink<K, V>> Sink<K, V> for WithKeys<K, S> {
    type Shape = S::Shape;
    type Staging = (Exchange<K>, S::Staging);
    type Total = S::Total;
    const TAKES_REJECTS: bool = S::TAKES_REJECTS;
    const WEIGHT: u32 = S::WEIGHT + S::KEYS_WEIGHT;

    fn staging(carver: &mut SharedCarver, places: u32, record_bytes: u32) -> Self::Staging {
        (Exchange::new(carver, places), S::staging(carver, places, record_bytes))
    }

    fn record_bytes(&self) -> u32 {
        self.1.record_bytes()
    }

    #[inline(always)]
    fn stage(&self, (keys, rest): &mut Self::Staging, step: &Step<K, V, S::Shape>) {
        keys.compact(&step.keys, step.keep, &step.ranks);
        self.1.stage(rest, step);
    }

    fn open_total((_, rest): &Self::Staging) -> S::Total {
        S::open_total(rest)
    }

    fn reducer(&self) -> &impl Reducer<S::Total> {
        self.1.reducer()
    }

    fn store(&self, (keys, rest): &Self::Staging, share: &Share, kept: Kept<S::Total>) {
        store::<K, false>(*keys, share, self.0, kept);
        self.1.store(rest, share, kept);
    }
}

/// Outputs the indices of the kept keys. They are staged as 16-bit places in the share.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Positions(pub IndexSpanMut);

impl<K: Pod> Sink<K, ()> for Positions {
    type Shape = SelectShape<K, u16>;
    type Staging = Exchange<u16>;
    type Total = ();

    fn staging(carver: &mut SharedCarver, places: u32, _: u32) -> Exchange<u16> {
        Exchange::new(carver, places)
    }

    #[inline(always)]
    fn stage(&self, staging: &mut Exchange<u16>, step: &Step<K, (), Self::Shape>) {
        stage_places::<_, false>(*staging, step);
    }

    fn store(&self, staging: &Exchange<u16>, share: &Share, kept: Kept<()>) {
        let (narrow, wide) = self.0.by_width();
        let index = |rank| share.origin().wrapping_add(staging.slots().nearest(rank).into());
        store_each(narrow, &kept, |rank| index(rank) as u32);
        store_each(wide, &kept, index);
    }
}

/// Writes the `item` of each rank that is `kept`.
#[inline(always)]
fn store_each<T: Pod>(output: SpanMut<T>, kept: &Kept<()>, item: impl Fn(u32) -> T) {
    let output = output.part(kept.before, kept.count.into());
    strided(warp::lane(), output.len() as u32, LANES)
        .for_each(|rank| output.set(rank.into(), item(rank)));
}
