//! A pass moves the items into the order of one digit, and keeps that of ties.
//!
//! A block ranks its tile by the digit and lays it out in shared memory. A look-back then tells it where each digit's run
//! goes. Scattered writes are what limits a pass, so a tile is as large as can be, to make those runs long.
//!
//! Keys on their own are ranked with atomics, which *mix* ties unless the lanes win in their order. Today's hardware has
//! them do so, but PTX does not promise it. So the block checks the order as it writes, and else does the tile again.

use super::RadixSort;
use super::plan::Plan;
use super::tuning::THREADS;
use crate::arch::{math, thread};
use crate::block::{self, RADIX};
use crate::grid::Ticket;
use crate::memory::{self, SharedCarver, by_width, strided};
use crate::number::{Bits, Number, Word};
use crate::tile::{self, PiecesOrIndices, Row, Rows, Source};
use crate::warp::{self, LANES};

/// A *row* is an item for each lane. A warp has a number of them that only the launch knows, in whole batches.
pub(super) const BATCH_ROWS: u32 = tile::BATCH_ROWS as u32;
const MOST_ROWS: usize = 40;

/// The columns of the scatter.
const KEYS: usize = 0;
const VALUES: usize = 1;

#[derive(Clone, Copy)]
pub(super) struct Shared {
    rank: block::RadixRank,
    sum: block::PrefixSum<u64>,
    /// In the first tile, where each digit's run begins in the output.
    starts: memory::Shared<u64>,
    scatter: block::Scatter,
    /// The ranked keys, and then their values.
    staging: memory::Shared<u8>,
    /// The digit at each place, for the values.
    digits: memory::Shared<u8>,
}

#[derive(Clone, Copy)]
struct Tile {
    first: u64,
    len: u32,
    /// The places of each warp.
    share: u32,
}

impl Tile {
    #[inline(always)]
    fn new(plan: Plan, index: u32) -> Self {
        let places = plan.stride * warp::count();
        let first = u64::from(index) * u64::from(places);
        Self { first, len: (plan.len - first).min(places.into()) as u32, share: plan.stride }
    }

    /// Calls `f` with each of the warp's rows, of which there are at most `rows`.
    #[inline(always)]
    fn each_row(&self, rows: u32, f: impl FnMut(Row)) {
        // Hidden from the optimiser, which would keep every row's place and every batch's test in registers.
        let (first, share) =
            (math::opaque(warp::index() * self.share + warp::lane()), math::opaque(self.share));
        Rows { first, step: LANES, left: self.len.saturating_sub(first) }.each(rows, share, f);
    }

    fn has_whole_share(&self) -> bool {
        (warp::index() + 1) * self.share <= self.len
    }
}

/// Where each row's item went in the ranked tile, two to a register.
struct Places([u32; MOST_ROWS / 2]);

impl Places {
    #[inline(always)]
    fn set(&mut self, row: usize, place: u32) {
        let pair = &mut self.0[row / 2];
        *pair = if row.is_multiple_of(2) { place } else { math::opaque(*pair + (place << 16)) };
    }

    #[inline(always)]
    fn get(&self, row: usize) -> u32 {
        u32::from((self.0[row / 2] >> (row % 2 * 16)) as u16)
    }
}

impl<K: Number, const PAIRS: bool> RadixSort<K, PAIRS> {
    /// As many rows as leave a thread the registers for all else.
    pub(super) const ROWS: u32 = match (size_of::<K>(), PAIRS) {
        (8, _) => 16,
        (_, true) => 28,
        // With fewer, the look-back's states would exceed a tenth of the keys.
        (1, false) => MOST_ROWS as u32,
        _ => 32,
    };

    /// Values would show a mix that the keys do not. So would the other bits of a key of one byte, which is only counted
    /// unless some are left out. Keys of eight bytes wait for memory however they are ranked.
    const MAY_MIX: bool = !PAIRS && matches!(size_of::<K>(), 2 | 4);

    pub(super) fn carve_pass(&self, carver: &mut SharedCarver) -> Shared {
        let places = self.sizes.rows * THREADS;
        Shared {
            rank: block::RadixRank::new(carver),
            sum: block::PrefixSum::new(carver),
            starts: carver.take(RADIX),
            scatter: block::Scatter::new(carver),
            staging: carver.take(places * Self::DIGITS.max(self.value_width())),
            digits: carver.take(if PAIRS { places } else { 0 }),
        }
    }

    #[inline(always)]
    pub(super) fn pass(&self, shared: Shared, ticket: Ticket<Plan>, plan: Plan, index: u32) {
        let (tile, places) = (Tile::new(plan, index), plan.stride * warp::count());
        let (rank, staged) = (shared.rank, shared.staging.cast::<K>().part(0, tile.len));
        let (all_keys, shift) = (self.keys.read(plan.stage()), self.first_bit + 8 * plan.digit());
        let input = all_keys.part(tile.first, tile.len.into());
        let mut keys = [K::zeroed(); MOST_ROWS];
        tile.each_row(Self::ROWS, |row| keys[row.index] = input.near(row.place));
        if !PAIRS {
            all_keys
                .part(tile.first + u64::from(self.sizes.prefetch_ahead * places), places.into())
                .prefetch();
        }
        if index == 0 {
            let count = self.counts.span().near(plan.digit() * RADIX + thread::index());
            shared.starts.set(thread::index(), shared.sum.exclusive(count));
        }

        // Hidden from the optimiser, which would keep each key's digit from one step for the next.
        let digit = || self.order.digit(math::opaque(shift));
        // Places past the end take the highest digit, which keeps them there. No tile follows one that has any.
        let padded = |digit: u32, row: Row| if row.has_item { digit } else { RADIX - 1 };
        // After a vote ptxas knows that the lanes agree, and needs no second copy of what follows for when they part.
        let may_mix = Self::MAY_MIX
            && warp::ballot(plan.is_plain() & tile.has_whole_share() & (ticket.repeats() == 0))
                != 0;
        rank.clear();
        let counted = digit();
        if may_mix {
            tile.each_row(Self::ROWS, |row| rank.count(counted.of::<true>(keys[row.index])));
        } else {
            tile.each_row(Self::ROWS, |row| {
                rank.count(padded(counted.of::<false>(keys[row.index]), row))
            });
        }
        let orderly = if Self::MAY_MIX { rank.most_frequent() } else { 0 };
        let mixes = Self::MAY_MIX && may_mix & !rank.has_frequent(tile.share * 3 / 8, orderly);
        let start = || shared.starts.nearest(thread::index());
        rank.scan(
            |len| self.states.begin(ticket.context().passes, ticket.task()).publish(len, start),
            |bucket| shared.scatter.note(bucket, tile.len),
        );

        let (digit, mut places) = (digit(), Places([0; _]));
        if Self::MAY_MIX && warp::ballot(mixes) != 0 {
            let mut rank = rank.mixing(orderly);
            tile.each_row(Self::ROWS, |Row { index, .. }| {
                staged.set(rank(digit.of::<true>(keys[index])), keys[index])
            });
        } else {
            tile.each_row(Self::ROWS, |row| {
                let place = rank.rank(padded(digit.of::<false>(keys[row.index]), row));
                staged.set(place, keys[row.index]);
                if PAIRS {
                    places.set(row.index, place);
                }
            });
        }
        self.send(shared, ticket, &places);
    }

    /// Finds out where the ranked tile goes, and writes it. It reads the plan again rather than keep it in registers.
    #[inline(always)]
    fn send(&self, shared: Shared, ticket: Ticket<Plan>, places: &Places) {
        let (plan, index, scatter) = (ticket.context(), ticket.task(), shared.scatter);
        let (tile, width) = (Tile::new(plan, index), self.pieces.width);
        if PAIRS {
            self.values
                .read(plan.stage())
                .part(tile.first * u64::from(width), (tile.len * width).into())
                .prefetch();
        }
        if thread::index() < RADIX {
            let prefix = match index {
                0 => shared.starts.nearest(thread::index()),
                _ => self.states.begin(plan.passes, index).prefix(scatter.bucket().len),
            };
            if self.moves_keys(plan) {
                scatter.aim(
                    KEYS,
                    (self.keys.write(plan.next_stage()).cast(), Self::DIGITS),
                    prefix,
                );
            }
            if PAIRS {
                scatter.aim(VALUES, (self.values.write(plan.next_stage()), width), prefix);
            }
        }
        thread::barrier();

        let (plan, staged) = (ticket.context(), shared.staging.cast::<K>().part(0, tile.len));
        if Self::MAY_MIX && plan.is_plain() {
            if !self.write_keys::<true>(shared, plan, staged) && ticket.repeats() == 0 {
                ticket.repeat(1);
            }
        } else if Self::MAY_MIX || !scatter.has_even_runs(tile.len) {
            self.write_keys::<false>(shared, plan, staged);
        } else if self.moves_keys(plan) {
            // SAFETY: the buckets are those of this tile.
            unsafe { scatter.write_runs(KEYS, staged) }
        }
        if PAIRS {
            by_width!(width, Piece => self.move_values::<Piece>(shared, ticket, places));
        }
    }

    /// The last pass of an argsort has no use for them.
    fn moves_keys(&self, plan: Plan) -> bool {
        !PAIRS || self.wants_keys || !plan.is_last_pass()
    }

    /// Writes the `staged` keys. If they may be `MIXED`, it returns whether this thread's follow their neighbours in all the
    /// digits so far.
    #[inline(always)]
    fn write_keys<const MIXED: bool>(
        &self,
        shared: Shared,
        plan: Plan,
        staged: memory::Shared<K>,
    ) -> bool {
        let [lowest, shift] =
            [plan.first_digit(), plan.digit()].map(|digit| (self.first_bit + 8 * digit) % 64);
        let (order, mut is_in_order) =
            (self.order.masked(Word::truncate(u64::MAX << lowest & !(!0xff << shift))), true);
        let mut digit_of = |place: u32, key: K| {
            let bits = order.bits::<MIXED>(key);
            let digit = (bits.into() >> shift) as u32;
            if MIXED {
                is_in_order &= bits <= order.bits::<MIXED>(staged.nearest(place + 1));
            }
            if PAIRS {
                shared.digits.part(0, staged.len()).set(place, digit as u8);
            }
            digit
        };
        if self.moves_keys(plan) {
            // SAFETY: the keys were ranked by this digit, and the buckets aimed.
            unsafe { shared.scatter.write(KEYS, staged, digit_of) }
        } else {
            strided(thread::index(), staged.len(), THREADS)
                .for_each(|place| _ = digit_of(place, staged.nearest(place)));
        }
        is_in_order
    }

    /// Takes the values the same way as their keys went.
    #[inline(always)]
    fn move_values<P: Number>(&self, shared: Shared, ticket: Ticket<Plan>, places: &Places) {
        let plan = ticket.context();
        let (tile, input) = (Tile::new(plan, ticket.task()), self.values.read(plan.stage()));
        let input = PiecesOrIndices::<P>::new(input, tile.first, tile.len.into());
        let staged = shared.staging.cast::<P>().part(0, tile.len);
        // As many are in flight at once as there are registers for.
        let held = if size_of::<P>() == 8 { 8 } else { Self::ROWS };
        let mut values = [P::from_word(Word::ZERO); MOST_ROWS];
        let load = |values: &mut [P; MOST_ROWS], Row { index, place, .. }| {
            if index.is_multiple_of(BATCH_ROWS as usize) {
                let batch = input.batch::<{ BATCH_ROWS as usize }>(|ahead| place + ahead * LANES);
                (0..batch.len()).for_each(|ahead| values[index + ahead] = batch[ahead]);
            }
        };
        tile.each_row(held, |row| load(&mut values, row));
        thread::barrier();
        tile.each_row(Self::ROWS, |row| {
            if row.index >= held as usize {
                load(&mut values, row);
            }
            staged.set(places.get(row.index), values[row.index]);
        });
        thread::barrier();
        // SAFETY: the buckets were aimed for this width. Unless the runs are even, each place has the digit of its key.
        unsafe {
            if shared.scatter.has_even_runs(staged.len()) {
                shared.scatter.write_runs(VALUES, staged);
            } else {
                shared.scatter.write(VALUES, staged, |place, _| {
                    shared.digits.start().add(place).read().into()
                });
            }
        }
    }
}
