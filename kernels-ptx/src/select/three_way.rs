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
    const WEIGHT: u32 = 2;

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
            let mut write = core::convert::identity(
                #[inline(always)]
                |part: usize, from: u32, to: u32| {
                    staging.keys.copy_out(
                        offset + from,
                        self.outputs[part].part(starts[part], (to - from).into()),
                    );
                    starts[part] += u64::from(to - from);
                },
            );
            write(0, 0, first);
            write(1, first, first + second);
            // The gaps were staged with the rest.
            write(2, first + second + places.start, places.end);
        }
        if share.is_last() {
            self.counts.put(warp::lane(), if warp::lane() == 0 { starts[1] } else { starts[2] });
        }
    }
}
