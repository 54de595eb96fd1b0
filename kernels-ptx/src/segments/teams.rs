//! A warp sorts one short segment for each of its lanes.
//!
//! Each segment gets a *team* of as few lanes as hold it in registers, and the warp takes as many teams at a time as it has room
//! for. Keys that their ordered bits give back are sorted as those. All others, and keys with values, carry their place along, which
//! also makes the sort stable; they are then moved from the input in that order.

use crate::arch::{math, thread};
use crate::memory::{Global, Payload, Shared, SharedCarver, Span, SpanMut, by_width, strided};
use crate::number::{Bits, Number, Word, WordOf};
use crate::ops::KeyOrder;
use crate::warp::{self, LANES};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;

/// The items of a lane.
const OWN: usize = 16;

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
    /// For each lane, the address of its first sorted item in one output, and how many it has; and that of its segment in the input.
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
        if warp::ballot(job.len > OWN as u32 / 2) == 0 {
            return self.sort_round::<K, { OWN / 2 }>(columns, job, (0, 1));
        }
        // With the largest teams first, each begins at a multiple of its size.
        let (lane, team_of) = (math::opaque(warp::lane()) % LANES, |len: u32| {
            len.div_ceil(OWN as u32).next_power_of_two()
        });
        let (own, mut start, mut all) =
            (if job.len == 0 { 0 } else { team_of(job.len) }, u32::MAX, 0);
        for halvings in 0..LANES.ilog2() + 1 {
            let (team, owners) = (LANES >> halvings, warp::ballot(own == LANES >> halvings));
            start = if own == team {
                all + team * (owners & ((1 << lane) - 1)).count_ones()
            } else {
                start
            };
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
            self.sort_round::<K, OWN>(columns, job, (lane - leader, team_of(job.len)));
        }
    }

    /// Has each `member` of each `team` do its part of the team's `job`, with `N` items.
    #[inline(always)]
    fn sort_round<K: Number, const N: usize>(
        self,
        columns: &Columns<K>,
        job: Job,
        (member, team): (u32, u32),
    ) {
        let (Columns { output, payload, order, .. }, lane) =
            (columns, math::opaque(warp::lane()) % LANES);
        let (keys, place) =
            (columns.keys.part(job.first, job.len.into()), |i: usize| member + i as u32 * team);
        let (len, first) = (keys.len() as u32, keys.start().offset(member.into(), 0));
        let held = (len + team - 1).saturating_sub(member) >> team.trailing_zeros();
        let own: [K; N] = from_fn(|i| {
            if (i as u32) < held {
                // SAFETY: the place is below the length.
                unsafe { first.add((i as u32 * team).into()).read() }
            } else {
                K::zeroed()
            }
        });

        let earlier = member * N as u32;
        let sorted = Sorted::<W, N> {
            teams: self,
            first: job.first,
            len,
            target: job.target + u64::from(earlier),
            wanted: job.wanted.min(len).saturating_sub(earlier),
        };
        let stage = |sorted: [W; N]| {
            warp::sync();
            (0..N).for_each(|i| self.staged.set(lane * (N as u32 + 1) + i as u32, sorted[i]));
        };
        // With the same test as the loads have, ptxas would pack its outcomes into a register, which costs more than a second test.
        let padded =
            |i: usize, bits: WordOf<K>| if place(i) < len { bits } else { !WordOf::<K>::ZERO };

        let has_twins = || {
            K::FLOAT
                && warp::ballot((0..N).fold(false, |any, i| any | order.has_twins(own[i]))) != 0
        };
        if payload.pieces.count == 0 && !has_twins() {
            let mut bits: [_; N] = from_fn(|i| padded(i, order.bits::<true>(own[i])));
            warp::sort(&mut bits, team, |a, b| a < b);
            stage(from_fn(|i| W::truncate(order.plain_key(bits[i]).to_word().into())));
            return sorted
                .write(Span::EMPTY, *output, 1, |key| K::from_word(Word::truncate(key.into())));
        }

        let bits = |i: usize| -> u64 { padded(i, order.ordered_bits(own[i])).into() };
        if size_of::<K>() <= 4 {
            let mut items: [_; N] = from_fn(|i| bits(i) << 32 | u64::from(place(i)));
            warp::sort(&mut items, team, |a, b| a < b);
            stage(from_fn(|i| W::truncate(items[i] & u64::from(u32::MAX))));
        } else {
            let mut items: [_; N] = from_fn(|i| [bits(i) as u32, (bits(i) >> 32) as u32, place(i)]);
            let joined = |item: [u32; 3]| u64::from(item[1]) << 32 | u64::from(item[0]);
            warp::sort(&mut items, team, |a, b| {
                (joined(a) < joined(b)) | (joined(a) == joined(b)) & (a[2] < b[2])
            });
            stage(from_fn(|i| W::truncate(items[i][2].into())));
        }
        // One copy of the code serves both columns.
        for column in strided(u32::from(output.len() == 0), 1 + payload.pieces.count.min(1), 1) {
            thread::keep_rolled();
            let (input, output) = (
                columns.keys.cast().or(column == 0, payload.input),
                output.cast().or(column == 0, payload.output),
            );
            let (width, count) = if column == 0 {
                (size_of::<K>() as u32, 1)
            } else {
                (payload.pieces.width, payload.pieces.count)
            };
            by_width!(width, Piece => sorted.write(input.realigned(), output.realigned(), count, |place| Into::<u64>::into(place) as Piece));
        }
    }
}

/// A round whose results are staged. The lane's segment has `len` items from `first` on, and so many of its own as are `wanted` go
/// to the output from `target` on.
#[derive(Clone, Copy)]
struct Sorted<W, const N: usize> {
    teams: Teams<W>,
    first: u64,
    len: u32,
    target: u64,
    wanted: u32,
}

impl<W: Word, const N: usize> Sorted<W, N> {
    /// Writes items of so many `pieces`: those of the `input` at the staged places, or with no input what is staged, `as_piece`.
    /// Each piece is loaded for all items before it is stored for any.
    #[inline(always)]
    fn write<P: Pod>(
        self,
        input: Span<P>,
        output: SpanMut<P>,
        pieces: u32,
        as_piece: impl Fn(W) -> P,
    ) {
        let (Teams { targets, sources, staged, .. }, lane, all) =
            (self.teams, math::opaque(warp::lane()) % LANES, |items: u32| {
                u64::from(items * pieces)
            });
        let (from, into) = (
            input.part(self.first * u64::from(pieces), all(self.len)),
            output.part(self.target * u64::from(pieces), all(self.wanted)),
        );
        let has_room =
            into.len() == all(self.wanted) && (input.len() == 0 || from.len() == all(self.len));
        warp::sync();
        targets.set(lane, [into.address(), if has_room { self.wanted.into() } else { 0 }]);
        if input.len() != 0 {
            sources.set(lane, from.address());
        }
        warp::sync();

        // Neighbouring lanes write the items of one lane.
        let (i, of_row) =
            (lane % N as u32, |row: usize| row as u32 * (LANES / N as u32) + lane / N as u32);
        let is_wanted = |row: usize| i < targets.nearest(of_row(row))[1] as u32;
        for piece in 0..pieces {
            thread::keep_rolled();
            let staged: [W; N] = from_fn(|row| staged.nearest(of_row(row) * (N as u32 + 1) + i));
            let mut loaded: [P; N] = from_fn(|row| as_piece(staged[row]));
            if input.len() != 0 {
                (0..N).for_each(|row| {
                    let source = Global::<P>::at(sources.nearest(of_row(row)))
                        .add((staged[row].into() as u32 * pieces + piece).into());
                    loaded[row] =
                        // SAFETY: padding sorts last, so a wanted item's place is in its segment, which was checked against the input.
                        if is_wanted(row) { unsafe { source.read() } } else { P::zeroed() };
                });
                warp::sync();
            }
            (0..N).for_each(|row| {
                let [target, wanted] = targets.nearest(of_row(row));
                if i < wanted as u32 {
                    // SAFETY: the wanted items were checked against the output.
                    unsafe {
                        Global::at(target).add((i * pieces + piece).into()).write(loaded[row])
                    }
                }
            });
        }
    }
}
