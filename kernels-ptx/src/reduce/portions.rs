//! A warp folds one portion of a segment for each of its lanes.
//!
//! A lane folds a short portion itself. Teams of lanes take the middling ones, and the whole warp each long one, in vectors.

use super::{Fold, fold_warp_tiles};
use crate::arch::{math, thread};
use crate::memory::{LINE, strided};
use crate::tile::{Aligned, Source};
use crate::warp::{self, LANES, join};
use bytemuck::Zeroable;

/// Longer portions would have each load of the warp touch too many lines.
const MOST_OF_LANE: u64 = 12;

/// The lanes of a team, whose loads of four-byte items fill a sector.
const TEAM: u32 = 8;

/// From this length on, the ragged ends of a portion cost less than its vectors save. A team's chains of additions also stay
/// short enough for `f32`.
const FEWEST_OF_WARP: u64 = 512;

/// A warp has too few loads in flight to keep memory busy, so it prefetches what lies this far past them.
const AHEAD_BYTES: u64 = 4 << 10;

/// The total of this lane's portion of `input`, whose segment has so many `earlier` items. That of an empty one is neutral, or none.
#[inline(always)]
pub(super) fn fold_portions<I: Source, F: Fold<Item = I::Item>>(
    fold: &F,
    input: I,
    (first, len): (u64, u64),
    earlier: u64,
) -> Option<F::Total> {
    let lane = math::opaque(warp::lane());
    let (mut total, ahead) = (fold.neutral(), AHEAD_BYTES / size_of::<I::Item>().max(1) as u64);
    if len <= MOST_OF_LANE {
        input.prefetch_item(first + ahead);
        total = fold_items::<_, _, 1>(fold, input.part(first, len), earlier, 0);
    }

    // The lanes of a team lie apart, so that neighbouring portions go to different teams, each of which has the portion's own lane.
    let (teams, line) = (LANES / TEAM, (LINE / size_of::<I::Item>().max(1) as u32).max(1));
    let mut waiting = warp::ballot(len > MOST_OF_LANE && len < FEWEST_OF_WARP);
    while waiting != 0 {
        thread::keep_rolled();
        let round = waiting.trailing_zeros() / teams * teams;
        let owner = round + lane % teams;
        let its_len = warp::broadcast(len as u32, owner) * (waiting >> owner & 1);
        let (its_first, member) = (warp::broadcast(first, owner), lane / teams);
        for part in strided(member * line, its_len, TEAM * line) {
            thread::keep_rolled();
            input.prefetch_item(its_first + ahead + u64::from(part));
        }
        let items = input.part(its_first, its_len.into());
        let part = fold_team(fold, items, warp::broadcast(earlier, owner), member);
        total = if owner == lane && its_len != 0 { part } else { total };
        waiting &= !(((1 << teams) - 1) << round);
    }

    let mut waiting = warp::ballot(len >= FEWEST_OF_WARP);
    while waiting != 0 {
        thread::keep_rolled();
        let owner = waiting.trailing_zeros();
        let [first, earlier, len] = warp::broadcast([first, earlier, len], owner);
        let items = Aligned::new(input.part(first, len));
        input.part(first, len.min(2 * ahead)).prefetch_among(warp::lane, || LANES);
        let tiles = strided(0, items.warp_tiles(), 1);
        let part = fold_warp_tiles(fold, (&items, earlier), tiles, (|| true, || true));
        let whole = if F::COMMUTATIVE {
            warp::reduce(part, LANES, fold.neutral(), |left, right| fold.combine(left, right))
        } else {
            part
        };
        let whole = warp::broadcast(whole.unwrap_or(Zeroable::zeroed()), 0);
        total = if owner == lane { Some(whole) } else { total };
        waiting &= waiting - 1;
    }
    total
}

/// Gives each `member` of a team the total of its `items`, the first of which has the index `origin`.
#[inline(always)]
fn fold_team<I: Source, F: Fold<Item = I::Item>>(
    fold: &F,
    items: I,
    origin: u64,
    member: u32,
) -> Option<F::Total> {
    // Interleaved items are loaded together, but lose the order.
    let mut total = if F::COMMUTATIVE {
        fold_items::<_, _, TEAM>(fold, items, origin, member)
    } else {
        let own = (items.items() as u32).div_ceil(TEAM);
        let first = u64::from(member * own);
        fold_items::<_, _, 1>(fold, items.part(first, own.into()), origin + first, 0)
    };
    for distance in (0..TEAM.ilog2()).map(|step| (LANES / TEAM) << step) {
        let (other, is_upper) = (warp::lane() ^ distance, warp::lane() & distance != 0);
        let is_present =
            fold.neutral().is_some() || warp::ballot(total.is_some()) >> other & 1 != 0;
        let theirs = Some(warp::broadcast(total.unwrap_or(Zeroable::zeroed()), other))
            .filter(|_| is_present);
        let (left, right) =
            if is_upper && !F::COMMUTATIVE { (theirs, total) } else { (total, theirs) };
        total = join(left, right, |left, right| fold.combine(left, right));
    }
    total
}

/// The total of every `STEP`th of a few `items` from `first` on.
#[inline(always)]
fn fold_items<I: Source, F: Fold<Item = I::Item>, const STEP: u32>(
    fold: &F,
    items: I,
    origin: u64,
    first: u32,
) -> Option<F::Total> {
    const MOST_IN_FLIGHT: usize = 8;
    let in_flight = (64 / size_of::<I::Item>().max(1)).clamp(1, MOST_IN_FLIGHT) as u32;
    let (len, combine, mut total) =
        (items.items() as u32, |left, right| fold.combine(left, right), fold.neutral());
    for start in strided(first, len, in_flight * STEP) {
        thread::keep_rolled();
        let (left, mut loaded) = (len - start, [I::Item::zeroed(); MOST_IN_FLIGHT]);
        for i in 0..in_flight {
            if i == 0 || i * STEP < left {
                // SAFETY: the item is below the length.
                loaded[i as usize] = unsafe { items.read(start.into(), i * STEP) };
            }
        }
        let item =
            |i: u32| fold.fold_vector(&[loaded[i as usize]], origin + u64::from(start + i * STEP));
        let part = (1..in_flight)
            .fold(item(0), |part, i| if i * STEP < left { combine(part, item(i)) } else { part });
        total = join(total, Some(part), combine);
    }
    total
}
