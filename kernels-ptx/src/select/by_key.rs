//! Reduce by key: a unique whose sink also combines the values of each run of keys.
//!
//! The share in which a run ends writes its total. What earlier shares hold of that run comes to it as a prefix.

use super::sink::{SelectShape, Sink};
use super::step::{Kept, Step};
use crate::block::Exchange;
use crate::grid::Share;
use crate::memory::{SharedCarver, SpanMut};
use crate::ops::{Reducer, Transform, Unchanged};
use crate::tile::{Flags, WarpTile};
use crate::warp::{self, Running};
use bytemuck::Pod;

/// Outputs the total of each run of keys.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Totals<T, R, X = Unchanged> {
    /// The totals.
    pub output: SpanMut<T>,
    /// Applied to each value.
    pub transform: X,
    /// The operator.
    pub reducer: R,
}

/// The totals of a share so far.
#[derive(Clone, Copy)]
pub struct Staging<V> {
    /// Slot `n` holds the total of the run that ends before the share's kept key `n`.
    totals: Exchange<V>,
    running: Running<V>,
    /// Whether the share begins in the middle of a run.
    continues: bool,
}

impl<K: Pod, V: Pod, T: Pod, R: Reducer<T>, X: Transform<V, Output = T>> Sink<K, V>
    for Totals<T, R, X>
{
    type Shape = SelectShape<K, T>;
    type Staging = Staging<T>;
    type Total = T;

    fn staging(carver: &mut SharedCarver, places: u32, _: u32) -> Staging<T> {
        Staging {
            totals: Exchange::new(carver, places + 1),
            running: Running::new(None),
            continues: false,
        }
    }

    #[inline(always)]
    fn stage(&self, staging: &mut Staging<T>, step: &Step<K, V, Self::Shape>) {
        // A total restarts at a new key, and in a gap.
        let restarts = step.keep | step.tile.gaps();
        if step.offset == 0 {
            staging.continues = warp::ballot(restarts.get(0, 0)) & 1 == 0;
        }
        let mut scanned = step.values.map(|value| self.transform.apply(value));
        let mut open = staging.running.aggregate.value;
        staging.running.scan(&mut scanned, Some(restarts), &self.reducer);
        let totals = warp::predecessors(&scanned, &mut open);

        // It is complete at a new key, and at the end of the input.
        let end = if step.tile.is_filled() {
            Flags::NONE
        } else {
            WarpTile::<Self::Shape>::place(step.tile.places().end)
        };
        staging.totals.compact(&totals, step.keep | end, &step.ranks);
    }

    fn open_total(staging: &Staging<T>) -> T {
        staging.running.aggregate.value
    }

    fn reducer(&self) -> &impl Reducer<T> {
        &self.reducer
    }

    fn store(&self, staging: &Staging<T>, share: &Share, kept: Kept<T>) {
        // No run ends before the input's first key, and one more ends after its last.
        let (first, end) = (u32::from(share.is_first()), kept.count + u32::from(share.is_last()));
        if first == end {
            return;
        }
        let slots = staging.totals.slots();
        if warp::lane() == 0 {
            // No gap has completed the last run, so it is still to be staged.
            if share.fills_last_step::<Self::Shape>() {
                slots.set(kept.count, staging.running.aggregate.value);
            }
            let joined = || self.reducer.combine(kept.open_total, slots.nearest(0));
            slots.set(0, if staging.continues { joined() } else { kept.open_total });
        }
        warp::sync();
        let start = (kept.before + u64::from(first)).wrapping_sub(1);
        staging.totals.copy_out(first, self.output.part(start, (end - first).into()));
    }
}
