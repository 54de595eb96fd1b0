//! A warp sorts one short segment for each of its lanes.
//!
//! Each segment gets a *team* of as few lanes as hold it in registers, and the warp takes as many teams at a time as it has room
//! for. Keys that their ordered bits give back are sorted as those. All others, and keys with values, carry their place along, which
//! also makes the sort stable; they are then moved from the input in that order.

use crate::arch::{math, thread};
use crate::memory::{Payload, Shared, SharedCarver, Span, SpanMut, by_width, strided};
use crate::number::{Bits, Number, Word, WordOf};
use crate::ops::KeyOrder;
use crate::tile::Source;
use crate::warp::{self, LANES, SORTED_BY_LANE as OWN};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;

/// The most items of a segment.
pub(super) const LONGEST: u32 = LANES * OWN as u32;

/// What is sorted, and where it goes. Outputs may be inputs.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Columns<K: Number> {
    pub(super) keys: Span<K>,
    /// It is empty if they are not wanted.
    pub(super) output: SpanMut<K>,
    pub(super) payload: Payload,
    pub(super) order: KeyOrder<K>,
}

/// The `len` items from `first` on are sorted, and so many as are `wanted` go to the output from `target` on.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Job {
    pub(super) target: u64,
    pub(super) wanted: u32,
    pub(super) len: u32,
    pub(super) first: u64,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Job {}
// SAFETY: integers with no padding.
unsafe impl Pod for Job {}

/// One warp's shared memory.
#[derive(Clone, Copy)]
pub struct Teams<W> {
    /// For the first lane of each team, the lane that owns its segment, plus one.
    owners: Shared<u32>,
    /// For each lane, where its sorted items go and how many those are; and the first item of its segment.
    targets: Shared<[u64; 2]>,
    sources: Shared<u64>,
    /// Each lane's sorted keys or places. A spare slot for each keeps the lanes in different banks.
    staged: Shared<W>,
}

impl<W: Word> Teams<W> {
    pub(super) fn new(carver: &mut SharedCarver) -> Self {
        Self {
            owners: carver.take_for_each_warp(LANES),
            targets: carver.take_for_each_warp(LANES),
            sources: carver.take_for_each_warp(LANES),
            staged: carver.take_for_each_warp(LONGEST + LANES),
        }
    }

    /// Does each lane's `job`.
    #[inline(always)]
    pub(super) fn sort<K: Number>(self, columns: &Columns<K>, job: Job) {
        // With the largest teams first, each begins at a multiple of its size.
        let (lane, team_of) = (math::opaque(warp::lane()) % LANES, |len: u32| {
            len.div_ceil(OWN as u32).next_power_of_two()
        });
        let (mut start, mut all) = (u32::MAX, 0);
        for team in (0..=LANES.ilog2()).map(|halvings| LANES >> halvings) {
            let is_own = job.len != 0 && team_of(job.len) == team;
            let owners = warp::ballot(is_own);
            start =
                if is_own { all + team * (owners & ((1 << lane) - 1)).count_ones() } else { start };
            all += team * owners.count_ones();
        }
        for first in strided(0, all, LANES) {
            thread::keep_rolled();
            self.owners.set(lane, 0);
            warp::sync();
            self.owners.set(start.wrapping_sub(first), lane + 1);
            warp::sync();
            let owner = self.owners.nearest(lane);
            let leader = (warp::ballot(owner != 0) & (u32::MAX >> (LANES - 1 - lane)) | 1).ilog2();
            let job = warp::broadcast(job, warp::broadcast(owner, leader) - 1);
            let job = if first + lane < all { job } else { Job::zeroed() };
            self.sort_round(columns, job, (lane - leader, team_of(job.len)));
        }
    }

    /// Has each `member` of each `team` do its part of the team's `job`.
    #[inline(always)]
    fn sort_round<K: Number>(self, columns: &Columns<K>, job: Job, (member, team): (u32, u32)) {
        let (Columns { output, payload, order, .. }, lane) =
            (columns, math::opaque(warp::lane()) % LANES);
        let (keys, place) =
            (columns.keys.part(job.first, job.len.into()), |i: usize| member + i as u32 * team);
        let has = |i: usize| place(i) < keys.len() as u32;
        // SAFETY: the place is below the length.
        let own: [K; OWN] =
            from_fn(|i| if has(i) { unsafe { keys.read(0, place(i)) } } else { K::zeroed() });

        let earlier = member * OWN as u32;
        self.targets.set(
            lane,
            [job.target + u64::from(earlier), job.wanted.saturating_sub(earlier).into()],
        );
        self.sources.set(lane, job.first);
        let stage = |sorted: [W; OWN]| {
            (0..OWN).for_each(|i| self.staged.set(lane * (OWN as u32 + 1) + i as u32, sorted[i]));
            warp::sync();
        };
        let padded = |i: usize, bits: WordOf<K>| if has(i) { bits } else { !WordOf::<K>::ZERO };

        let has_twins = || {
            K::FLOAT
                && warp::ballot((0..OWN).fold(false, |any, i| any | order.has_twins(own[i]))) != 0
        };
        if payload.pieces.count == 0 && !has_twins() {
            let mut bits = from_fn(|i| padded(i, order.bits::<true>(own[i])));
            warp::sort(&mut bits, team, |a, b| a < b);
            stage(from_fn(|i| W::truncate(order.plain_key(bits[i]).to_word().into())));
            return self.write(*output, (1, 0), |_, key| K::from_word(Word::truncate(key.into())));
        }

        let bits = |i: usize| -> u64 { padded(i, order.ordered_bits(own[i])).into() };
        if size_of::<K>() <= 4 {
            let mut items = from_fn(|i| bits(i) << 32 | u64::from(place(i)));
            warp::sort(&mut items, team, |a, b| a < b);
            stage(from_fn(|i| W::truncate(items[i] & u64::from(u32::MAX))));
        } else {
            let mut items = from_fn(|i| [bits(i) as u32, (bits(i) >> 32) as u32, place(i)]);
            let joined = |item: [u32; 3]| u64::from(item[1]) << 32 | u64::from(item[0]);
            warp::sort(&mut items, team, |a, b| {
                (joined(a) < joined(b)) | (joined(a) == joined(b)) & (a[2] < b[2])
            });
            stage(from_fn(|i| W::truncate(items[i][2].into())));
        }
        if output.len() != 0 {
            self.write(*output, (1, 0), |first, place| columns.keys.nearest(first + place.into()));
        }
        let count = u64::from(payload.pieces.count);
        by_width!(payload.pieces.width, Piece => for piece in 0..count {
            thread::keep_rolled();
            let input = payload.input.realigned::<Piece>();
            self.write(payload.output.realigned(), (count, piece), |first, place| {
                input.get((first + place.into()) * count + piece).unwrap_or(Into::<u64>::into(place) as Piece)
            });
        });
    }

    /// Writes one `piece` of so many for each sorted item. It is what `load` makes of the first index of the item's segment and of
    /// what is staged for it. All loads come before all stores.
    #[inline(always)]
    fn write<T: Pod>(
        self,
        output: SpanMut<T>,
        (pieces, piece): (u64, u64),
        load: impl Fn(u64, W) -> T,
    ) {
        // Each half of the warp writes the items of one lane.
        let lane = math::opaque(warp::lane()) % LANES;
        let (i, of_row) = (lane % OWN as u32, |row: usize| 2 * row as u32 + lane / OWN as u32);
        let is_wanted = |row: usize| i < self.targets.nearest(of_row(row))[1] as u32;
        let loaded: [T; OWN] = from_fn(
            #[inline(always)]
            |row| {
                let staged = self.staged.nearest(of_row(row) * (OWN as u32 + 1) + i);
                if is_wanted(row) {
                    load(self.sources.nearest(of_row(row)), staged)
                } else {
                    T::zeroed()
                }
            },
        );
        warp::sync();
        (0..OWN).for_each(|row| {
            let [target, wanted] = self.targets.nearest(of_row(row));
            if i < wanted as u32 {
                output.set((target + u64::from(i)) * pieces + piece, loaded[row]);
            }
        });
    }
}
