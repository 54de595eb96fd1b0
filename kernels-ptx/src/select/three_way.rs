//! A partition into three. The kept keys are the first part, and the count of the second goes from tile to tile as the total.

use super::sink::{SelectShape, Sink};
use super::step::{Kept, Step};
use crate::block::Exchange;
use crate::grid::Share;
use crate::memory::{Shared, SharedCarver, SpanMut};
use crate::ops::{Plus, Predicate, Reducer};
use crate::tile::Shape;
use crate::warp;
use bytemuck::Pod;
use core::array::from_fn;

/// Outputs the kept keys, the others that pass a `second` predicate, and the rest, each in order.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ThreeWays<K, P> {
    /// The three parts.
    pub outputs: [SpanMut<K>; 3],
    /// Where the lengths of the second and the third go.
    pub counts: SpanMut<u64>,
    /// The predicate.
    pub second: P,
}

/// A share so far. Each warp tile is partitioned within its own slots.
#[derive(Clone, Copy)]
pub struct Staging<K> {
    keys: Exchange<K>,
    /// For each warp tile, the lengths of its first two parts.
    lengths: Shared<[u32; 2]>,
    seconds: u32,
}

impl<K: Pod, P: Predicate<K>> Sink<K, ()> for ThreeWays<K, P> {
    type Shape = SelectShape<K>;
    type Staging = Staging<K>;
    type Total = u64;
    const HAS_RUNS: bool = false;
    const TAKES_REJECTS: bool = true;
    const WEIGHT: u32 = match size_of::<K>() {
        4 => 1,
        2 => 3,
        _ => 2,
    };

    fn staging(carver: &mut SharedCarver, places: u32, _: u32) -> Staging<K> {
        Staging {
            keys: Exchange::new(carver, places),
            lengths: carver.take_for_each_warp(places / Self::Shape::ITEMS),
            seconds: 0,
        }
    }

    #[inline(always)]
    fn stage(&self, staging: &mut Staging<K>, step: &Step<K, (), Self::Shape>) {
        let second = step.tile.trim(step.keys.flag(|key| self.second.test(key)));
        let lengths = staging
            .keys
            .step::<Self::Shape>(step.offset)
            .partition_three_ways(&step.keys, [step.keep, second]);
        if warp::lane() == 0 {
            staging.lengths.set(step.offset / Self::Shape::ITEMS, lengths);
        }
        staging.seconds += lengths[1];
    }

    fn open_total(staging: &Staging<K>) -> u64 {
        staging.seconds.into()
    }

    fn reducer(&self) -> &impl Reducer<u64> {
        &Plus
    }

    fn store(&self, staging: &Staging<K>, share: &Share, kept: Kept<u64>) {
        let mut starts =
            [kept.before, kept.open_total, share.first_index() - kept.before - kept.open_total];
        for (offset, tile) in share.steps::<Self::Shape>() {
            let ([first, second], places) =
                (staging.lengths.nearest(offset / Self::Shape::ITEMS), tile.places());
            let lens = [first, second, places.end - places.start - first - second];
            let (keys, outputs): (_, [_; 3]) = (
                staging.keys.step::<Self::Shape>(offset),
                from_fn(|part| self.outputs[part].part(starts[part], lens[part].into())),
            );
            // One pass over all slots takes fewer instructions than three, unless it would write less than words.
            if matches!(align_of::<K>(), 4 | 8)
                && (0..3).map(|part| outputs[part].len() as u32).sum::<u32>() == Self::Shape::ITEMS
            {
                keys.copy_out_three_ways::<Self::Shape>(outputs);
            } else {
                keys.copy_out(0, outputs[0]);
                keys.copy_out(first, outputs[1]);
                // The gaps were staged with the rest.
                keys.copy_out(first + second + places.start, outputs[2]);
            }
            starts = from_fn(|part| starts[part] + u64::from(lens[part]));
        }
        if share.is_last() {
            self.counts.put(warp::lane(), if warp::lane() == 0 { starts[1] } else { starts[2] });
        }
    }
}
