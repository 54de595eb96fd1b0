//! A warp folds one portion of a segment for each of its lanes.
//!
//! A lane folds a short portion itself. Teams of lanes take the middling ones, and the whole warp each long one, in vectors.

use super::teams::{IN_FLIGHT, fold_team};
use super::{Fold, fold_warp_tiles};
use crate::arch::{math, thread};
use crate::memory::strided;
use crate::tile::{Aligned, Source};
use crate::warp::{self, LANES};
use bytemuck::Zeroable;

/// The lanes of a team, whose loads of four-byte items fill a sector.
const TEAM: u32 = 8;

/// From this length on, the ragged ends of a portion cost less than its vectors save. A team's chains of additions also stay
/// short enough for `f32`.
pub(super) const FEWEST_OF_WARP: u32 = 512;

/// Short portions give a warp too few loads to keep memory busy, so it prefetches what lies this far past them.
const AHEAD_BYTES: u64 = 2 << 10;

/// The same for teams, each of whose lanes prefetches two sectors. From 4 KiB on, L2 drops the lines before they are used.
const TEAM_AHEAD_BYTES: u64 = 1 << 10;

/// The total of this lane's portion of `input`, whose segment has so many `earlier` items. That of an empty one is neutral, or none.
#[inline(always)]
pub(super) fn fold_portions<I: Source, F: Fold<Item = I::Item>>(
    fold: &F,
    input: I,
    (first, len): (u64, u64),
    earlier: u64,
) -> Option<F::Total> {
    let (lane, short_len) = (math::opaque(warp::lane()), len.min(FEWEST_OF_WARP.into()) as u32);
    let (items_in, mut total) =
        (|bytes| bytes / size_of::<I::Item>().max(1) as u64, fold.neutral());
    if short_len <= IN_FLIGHT {
        input.prefetch_item(first + items_in(AHEAD_BYTES));
        total =
            fold_team::<_, _, false>(fold, input.part(first, short_len.into()), earlier, (0, 1));
    }
    let mut waiting = warp::ballot(short_len > IN_FLIGHT);
    if waiting == 0 {
        return total;
    }

    let long = warp::ballot(short_len == FEWEST_OF_WARP);
    waiting &= !long;
    while waiting != 0 {
        thread::keep_rolled();
        // The nth team takes the nth lane that waits.
        let (mut own, before) = (0, waiting);
        for team in 0..LANES / TEAM {
            own = if lane / TEAM == team { waiting } else { own };
            waiting &= waiting.wrapping_sub(1);
        }
        let owner = own.trailing_zeros() % LANES;
        let team_first = warp::broadcast(first, owner);
        let items = input
            .part(team_first, (warp::broadcast(short_len, owner) * u32::from(own != 0)).into());
        let place = u64::from(lane % TEAM * items_in(64) as u32);
        if place < items.items() {
            input.prefetch_item(team_first + items_in(TEAM_AHEAD_BYTES) + place);
        }
        let part = fold_team::<_, _, false>(
            fold,
            items,
            warp::broadcast(earlier, owner),
            (lane % TEAM, TEAM),
        );
        let part = warp::broadcast(
            part.unwrap_or(Zeroable::zeroed()),
            (before & ((1 << lane) - 1)).count_ones() * TEAM % LANES,
        );
        total = if (before ^ waiting) >> lane & 1 != 0 { Some(part) } else { total };
    }

    for owner in warp::each_lane(long >> lane & 1 != 0) {
        thread::keep_rolled();
        let [first, earlier, len] = warp::broadcast([first, earlier, len], owner);
        let whole = warp::broadcast(fold_long(fold, input.part(first, len), earlier, (0, 1)), 0);
        total = if owner == lane { Some(whole) } else { total };
    }
    total
}

/// Gives lane 0 the total of some `items`, the first of which has the index `origin`. If this warp is one `member` of a
/// `team` of warps, they take turns at the tiles, which the fold must allow.
#[inline(always)]
pub(super) fn fold_long<I: Source, F: Fold<Item = I::Item>>(
    fold: &F,
    items: I,
    origin: u64,
    (member, team): (u32, u32),
) -> F::Total {
    let items = Aligned::new(items);
    let part = fold_warp_tiles(
        fold,
        (&items, origin),
        strided(member.into(), items.warp_tiles(), team.into()),
        (|| member == 0, || member == 0),
    );
    let whole = if F::COMMUTATIVE {
        warp::reduce(part, LANES, fold.neutral(), |left, right| fold.combine(left, right))
    } else {
        part
    };
    whole.unwrap_or(Zeroable::zeroed())
}
