//! The last steps: they sort the groups that the passes left, or all of a short input, in shared memory.

use super::plan::Plan;
use super::{Finding, RadixSort};
use crate::arch::{math, thread};
use crate::block::{self, Sorted};
use crate::grid::{self, Ticket, Workers};
use crate::memory::{Pieces, by_width, strided};
use crate::number::{Bits, Number, Word, WordOf};
use crate::tile::Source;
use crate::warp::{self, LANES};

impl<K: Number, const PAIRS: bool> RadixSort<K, PAIRS> {
    /// Moves the start of each tile on to where a group begins.
    #[inline(always)]
    pub(super) fn find_bounds(&self, plan: Plan, workers: Workers) {
        let (keys, spacing) = (self.keys.read(plan.stage()), u64::from(plan.stride));
        let group = |index: u64| self.digits_from(keys.nearest(index), plan.first_digit());
        let (bounds, most) = (u64::from(plan.bounds) + 1, u64::from(self.sizes.capacity) - spacing);

        // Spare threads join in a search, which then takes fewer trips to memory.
        let threads = workers.count * thread::block_size();
        let team = 1 << (threads / bounds as u32).clamp(1, LANES).ilog2();
        let (own, teams) = (warp::index() * workers.count + workers.own, LANES / team);
        for first in strided((own * teams).into(), bounds, (threads / team).into()) {
            let tile = first + u64::from(warp::lane() / team);
            let start = (tile * spacing).min(plan.len);
            let before = group(start.saturating_sub(1));
            let reach = if tile == 0 { 0 } else { (plan.len - start).min(most + 1) };
            let further =
                warp::partition_point(reach, team, |offset| group(start + offset) == before);
            if tile < bounds && warp::lane().is_multiple_of(team) {
                self.bounds.set(tile, start + further);
            }
            self.report(Self::DIGITS + Finding::OversizedGroup as u32, (further > most).into());
        }
    }

    /// Sorts as much of the task as fits in a tile, and comes back for the rest. A loop would keep too much in registers.
    #[inline(always)]
    pub(super) fn finish(
        &self,
        sort: block::Sort<WordOf<K>>,
        ticket: Ticket<Plan>,
        plan: Plan,
        task: u32,
    ) {
        let (mut first, mut len, mut next_len) = (0, plan.len as u32, 0);
        if plan.passes != 0 {
            let (next, last) =
                (task * plan.stride + ticket.repeats(), plan.bounds.min((task + 1) * plan.stride));
            let bound = self.bounds.span().near(last.min(next + warp::lane()));
            first = warp::broadcast(bound, 0);
            let taken = warp::ballot(bound - first <= self.sizes.capacity.into()).ilog2();
            len = warp::broadcast((bound - first) as u32, taken);
            let reach = warp::ballot(bound - first <= (len + self.sizes.capacity).into()).ilog2();
            next_len = warp::broadcast((bound - first) as u32, reach) - len;
            if next + taken < last && thread::index() == 0 {
                ticket.repeat(taken);
            }
        }
        if warp::ballot(len != 0) != 0 {
            self.sort_tile(sort, ticket, first, (len, next_len));
        }
    }

    #[inline(always)]
    fn sort_tile(
        &self,
        sort: block::Sort<WordOf<K>>,
        ticket: Ticket<Plan>,
        first: u64,
        (len, next_len): (u32, u32),
    ) {
        let (plan, bytes) = (ticket.context(), u64::from(self.pieces.bytes()));
        let keys = self.keys.read(plan.stage()).part(first, len.into());
        let items = (
            |place| keys.near(place).to_word(),
            |word| self.order.ordered_bits(K::from_word(word)),
        );
        let spread = || {
            let ends = [keys.near(0), keys.near(len - 1)];
            // Any passes have put the groups in order.
            let below = WordOf::<K>::truncate(
                !(u64::MAX << ((self.first_bit + 8 * plan.first_digit()) % 64)),
            );
            let [least, greatest] = ends.map(|key| self.order.ordered_bits(key));
            (plan.passes != 0, [least & !below, greatest | below])
        };
        // The ordered bits give an integer back, if they are whole. Other keys are moved as values are.
        let is_recoverable = !K::FLOAT && self.order.is_whole();
        let writer = core::convert::identity(
            #[inline(always)]
            || {
                // Any sooner, and the output would push the lines out of L2 before they are used.
                let from = ticket.context().stage();
                if PAIRS {
                    self.values.read(from).part(first * bytes, u64::from(len) * bytes).prefetch();
                }
                self.keys.read(from).part(first + u64::from(len), next_len.into()).prefetch();
                let output = self.keys.output.part(
                    first,
                    if is_recoverable && self.wants_keys { math::opaque(len).into() } else { 0 },
                );
                move |rank, bits| output.put(rank, self.order.plain_key(bits))
            },
        );
        let order = match PAIRS || K::FLOAT {
            true => sort.sort::<true, _>((len, true), items, spread, writer),
            false => sort.sort::<false, _>((len, !is_recoverable), items, spread, writer),
        };

        let (tile, from) =
            (Sorted { order, staging: sort.staging(), first, len }, ticket.context().stage());
        if self.wants_keys && !is_recoverable {
            tile.permute::<K>(self.keys.read(from).cast(), self.keys.output.cast(), 1);
        }
        if PAIRS {
            let Pieces { width, count, .. } = self.pieces;
            by_width!(width, Piece => tile.permute::<Piece>(self.values.read(from), self.values.output, count));
        }
    }

    /// Brings sorted items to the output.
    #[inline(always)]
    pub(super) fn copy(&self, plan: Plan, workers: Workers) {
        let (keys, values) =
            (self.keys.read(plan.stage()).part(0, plan.len), self.values.read(plan.stage()));
        let value_output = self.values.output.part(0, plan.len * u64::from(self.pieces.bytes()));
        // One copy of the code serves both columns.
        for column in strided(math::opaque((!self.wants_keys).into()), 1 + u32::from(PAIRS), 1) {
            thread::keep_rolled();
            let is_keys = column == 0;
            grid::copy(
                keys.cast().or(is_keys, values),
                self.keys.output.cast().or(is_keys, value_output),
                workers,
            );
        }
        if PAIRS && values.len() == 0 {
            grid::write_indices(value_output, self.pieces.width, workers);
        }
    }
}
