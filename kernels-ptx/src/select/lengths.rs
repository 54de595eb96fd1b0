//! Run lengths, which are the distances between kept keys.
//!
//! The share in which a run ends writes its length. How much of that run earlier shares hold comes to it as a prefix.

use super::sink::{SelectShape, Sink, stage_places};
use super::step::{Kept, Step};
use crate::block::Exchange;
use crate::grid::Share;
use crate::memory::{IndexSpanMut, SharedCarver, strided};
use crate::ops::{Plus, Reducer};
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// Outputs the distance from each kept key to the next, or to the end of the input.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Lengths(pub IndexSpanMut);

/// Outputs where each run of two or more begins, and its length. The kept keys are the [`RunEdges`](super::RunEdges).
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LongRuns {
    /// The index of each run's first key.
    pub offsets: IndexSpanMut,
    /// How many it has.
    pub lengths: IndexSpanMut,
}

/// The places of a share's kept keys so far.
#[derive(Clone, Copy)]
pub struct Staging {
    places: Exchange<u16>,
    count: u32,
    /// The place after the last item.
    end: u32,
}

impl Staging {
    /// Has some lane call `f` for each kept key of a `share`, and for the end of the input if that is here. It gets the key's rank
    /// among all kept ones, its index, and its distance from the one before.
    #[inline(always)]
    fn each_kept(&self, share: &Share, kept: Kept<u64>, f: impl Fn(u64, u64, u64)) {
        let place = |rank: u32| {
            if rank < kept.count {
                self.places.slots().nearest(rank).into()
            } else {
                u64::from(self.end)
            }
        };
        for rank in strided(warp::lane(), kept.count + u32::from(share.is_last()), LANES) {
            let distance =
                if rank == 0 { place(0) + kept.open_total } else { place(rank) - place(rank - 1) };
            f(kept.before + u64::from(rank), share.origin().wrapping_add(place(rank)), distance);
        }
    }
}

impl<K: Pod> Sink<K, ()> for Lengths {
    type Shape = SelectShape<K, u16>;
    type Staging = Staging;
    type Total = u64;
    const WEIGHT: u32 = 0;
    const KEYS_WEIGHT: u32 = (size_of::<K>() != 4) as u32;

    fn staging(carver: &mut SharedCarver, places: u32, _: u32) -> Staging {
        Staging { places: Exchange::new(carver, places), count: 0, end: 0 }
    }

    #[inline(always)]
    fn stage(&self, staging: &mut Staging, step: &Step<K, (), Self::Shape>) {
        stage_places::<_, false>(staging.places, step);
        (staging.count, staging.end) = (step.ranks.end(), step.offset + step.tile.places().end);
    }

    fn open_total(&Staging { places, count, end }: &Staging) -> u64 {
        warp::sync();
        (end - count.checked_sub(1).map_or(0, |last| places.slots().nearest(last).into())).into()
    }

    fn reducer(&self) -> &impl Reducer<u64> {
        &Plus
    }

    fn store(&self, staging: &Staging, share: &Share, kept: Kept<u64>) {
        // No run ends at the first key, and the output has no such place.
        staging
            .each_kept(share, kept, |rank, _, distance| self.0.set(rank.wrapping_sub(1), distance));
    }
}

impl<K: Pod> Sink<K, ()> for LongRuns {
    type Shape = SelectShape<K, u16>;
    type Staging = Staging;
    type Total = u64;

    fn count(edges: u64) -> u64 {
        edges.div_ceil(2)
    }

    fn staging(carver: &mut SharedCarver, places: u32, _: u32) -> Staging {
        <Lengths as Sink<K, ()>>::staging(carver, places, 0)
    }

    #[inline(always)]
    fn stage(&self, staging: &mut Staging, step: &Step<K, (), Self::Shape>) {
        Lengths(self.lengths).stage(staging, step);
    }

    fn open_total(staging: &Staging) -> u64 {
        <Lengths as Sink<K, ()>>::open_total(staging)
    }

    fn reducer(&self) -> &impl Reducer<u64> {
        &Plus
    }

    fn store(&self, staging: &Staging, share: &Share, kept: Kept<u64>) {
        staging.each_kept(share, kept, |rank, index, distance| {
            if rank % 2 == 1 {
                self.lengths.set(rank / 2, distance + 1);
            } else if rank < kept.through() {
                self.offsets.set(rank / 2, index - 1);
            }
        });
    }
}
