//! A sort of a tile in shared memory, by ordered bits.
//!
//! It first spreads the items over about as many *bins* as there are items, evenly from the least to the greatest. Each
//! then finds its rank by a look at the few others in its bin. That takes the same time however long the keys are. If the
//! bins are crowded, it goes digit by digit instead.

use super::{PrefixSum, RADIX, RadixRank, all_reduce};
use crate::arch::{atomic, math, thread};
use crate::memory::{Shared, SharedCarver, strided};
use crate::number::Word;
use crate::tile::{self, BATCH_ROWS, Row};
use crate::warp::{self, LANES};

/// The bins take the place of the ranking's counters, which are this many for each thread. Each holds two bins.
type OwnBins = [u32; (RADIX / LANES) as usize];

/// Ranking an item by one digit takes as long as looking at this many others.
const LOOKS_FOR_A_DIGIT: u32 = 16;

/// An item looks at this many slots at a time. The tile is padded for that.
const LOOKS: u32 = 4;

/// A *row* is an item for each thread.
const MOST_ROWS: usize = 20;

/// The shared memory of a sort. A barrier must come before it is used again.
#[derive(Clone, Copy)]
pub struct Sort<W> {
    /// The ordered bits, and afterwards anything.
    staging: Shared<u8>,
    /// Places, in an order that each step refines from one list into the other.
    lists: [Shared<u16>; 2],
    rank: RadixRank,
    spreads: Shared<Spread<W>>,
    seen: Shared<[W; 2]>,
    /// About how many looks the items of the fuller bins would take.
    looks: Shared<u32>,
}

/// The least and the greatest of some ordered bits.
type Spread<W> = [W; 2];

fn joined<W: Word>(a: Spread<W>, b: Spread<W>) -> Spread<W> {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// `count`, and one more if `a` goes before `b`. Each has ordered bits, and then what breaks their ties.
#[inline(always)]
fn count_before<W: Word>(count: u32, a: (W, u32), b: (W, u32)) -> u32 {
    let joined = |(bits, tie): (W, u32)| bits.into() << 32 | u64::from(tie);
    match size_of::<W>() {
        ..8 => math::count_less(count, joined(a), joined(b)),
        _ => count + u32::from((a.0 < b.0) | (a.0 == b.0) & (a.1 < b.1)),
    }
}

/// A tile's ordered bits, in registers. Past the end they repeat the last.
struct Rows<W> {
    bits: [W; MOST_ROWS],
    len: u32,
}

impl<W: Word> Rows<W> {
    /// Calls `f` with each batch of this thread's rows in which any thread has an item.
    #[inline(always)]
    fn each_batch(len: u32, f: impl FnMut([Row; BATCH_ROWS])) {
        // Hidden from the optimiser, which would keep every row's place and every batch's test in registers.
        let (first, len, threads) =
            (math::opaque(thread::index()), math::opaque(len), thread::block_size());
        tile::Rows { first, step: threads, left: len.saturating_sub(first) }.each_batch(
            Sort::<W>::ROWS,
            len,
            f,
        );
    }

    #[inline(always)]
    fn each(len: u32, mut f: impl FnMut(Row)) {
        Self::each_batch(
            len,
            #[inline(always)]
            |rows| (0..BATCH_ROWS).for_each(|i| f(rows[i])),
        );
    }
}

/// Maps ordered bits evenly to bins, each of which is known by the offset of its counter of two bytes. The first stays
/// empty, so that every other has one before it.
#[derive(Clone, Copy)]
struct Binning<W> {
    least: W,
    shift: u32,
    scale: u32,
    /// The bytes of all counters, a power of two.
    bytes: u32,
}

impl<W: Word> Binning<W> {
    fn new(least: W, span: u64, bytes: u32) -> Self {
        let shift = 32_u32.saturating_sub(span.leading_zeros());
        // One more bin is left out, for the rounding of this.
        let scale = math::rough_quotient(
            (bytes - 4) as f32 * 4_294_967_296.0,
            (span >> shift) as f32 + 1.0,
        ) as u32;
        Self { least, shift, scale, bytes }
    }

    /// The bin of `bits`. If they are not within the span it is some bin.
    #[inline(always)]
    fn of(self, bits: W) -> u32 {
        let offset = (bits.minus(self.least).into() >> self.shift) as u32;
        math::multiply_high(offset, self.scale, 2) & (self.bytes - 2)
    }
}

impl<W: Word> Sort<W> {
    /// The most items for each thread.
    pub(crate) const ROWS: u32 = if size_of::<W>() == 8 { 12 } else { MOST_ROWS as u32 };

    /// What it takes for each item of `capacity`, given how many bytes of one the caller will stage.
    pub(crate) const fn item_bytes(staged: u32) -> u32 {
        4 + if staged > size_of::<W>() as u32 { staged } else { size_of::<W>() as u32 }
    }

    pub(crate) fn new(carver: &mut SharedCarver, capacity: u32, staged: u32) -> Self {
        Self {
            rank: RadixRank::new(carver),
            spreads: carver.take_by_warp(),
            seen: carver.take_by_warp(),
            looks: carver.take(1),
            staging: carver.take((capacity + LOOKS) * (Self::item_bytes(staged) - 4)),
            lists: [carver.take(capacity), carver.take(capacity + LOOKS)],
        }
    }

    /// Memory that is free after [`Self::sort`] and a barrier, which must also come before the order is read.
    pub(crate) fn staging(self) -> Shared<u8> {
        self.staging
    }

    fn bits(self) -> Shared<W> {
        self.staging.cast()
    }

    /// Sorts the places below `len`, which is not 0, by the `ordered_bits` of what they `load`. Once all are loaded, it asks
    /// for a `writer`, and gives that each rank with its bits. It returns the places in their new order, ties in the old
    /// one, if it is `ORDERED` or `wants_order`; the latter takes longer. If the least and the greatest that the bits can
    /// be are `known`, it need not look for them.
    #[inline(always)]
    pub(crate) fn sort<const ORDERED: bool, Writer: Fn(u32, W)>(
        self,
        (len, wants_order): (u32, bool),
        (load, ordered_bits): (impl Fn(u32) -> W, impl Fn(W) -> W),
        known: impl FnOnce() -> (bool, Spread<W>),
        writer: impl Fn() -> Writer,
    ) -> Shared<u16> {
        assert!(len <= self.lists[0].len() && len + LOOKS <= self.bits().len());
        let mut rows = Rows { bits: [W::ZERO; MOST_ROWS], len };
        Rows::<W>::each(len, |row| rows.bits[row.index] = load(row.place.min(len - 1)));
        let (is_known, mut spread) = known();
        self.rank.clear();
        self.looks.set(thread::index(), 0);
        Rows::<W>::each(len, |row| rows.bits[row.index] = ordered_bits(rows.bits[row.index]));
        if is_known {
            thread::barrier();
        } else {
            let nothing = [!W::ZERO, W::ZERO];
            spread = nothing;
            Rows::<W>::each(len, |row| spread = joined(spread, [rows.bits[row.index]; 2]));
            spread = all_reduce(self.spreads, spread, nothing, joined);
        }

        let span: u64 = spread[1].minus(spread[0]).into();
        let binning = Binning::new(spread[0], span, 4 * self.rank.parts().0.len());
        // Within the span of one digit, that is quicker.
        let digits = if (ORDERED || !wants_order) && span >= RADIX.into() {
            span.ilog2() / 8 + 1
        } else {
            0
        };
        if digits != 0 && self.count(&rows, binning, len * digits * LOOKS_FOR_A_DIGIT) {
            self.scatter::<ORDERED>(&rows, binning);
            self.rank_in_bins::<ORDERED>(len, binning, writer());
            return self.lists[0];
        }
        let (order, write) = (self.by_digits(&rows), writer());
        for rank in strided(thread::index(), len, thread::block_size()) {
            write(rank, self.bits().nearest(order.nearest(rank).into()));
        }
        order
    }

    /// The word that has the counter of `bin`, or the `unused` one for a row with no item, and a one in that counter.
    #[inline(always)]
    fn counter(self, bin: u32, row: Row, unused: u32) -> (u32, u32) {
        let word = math::opaque(self.rank.parts().0.start().address + (bin & !3));
        (
            if row.has_item { word } else { unused },
            math::opaque(if bin & 2 == 0 { 1 } else { 1 << 16 }),
        )
    }

    /// Leaves each counter at the start of its bin, and returns true, unless ranking would take more than `most_looks`.
    #[inline(always)]
    fn count(self, rows: &Rows<W>, binning: Binning<W>, most_looks: u32) -> bool {
        let ((bins, sum), unused): ((_, PrefixSum<u32>), _) =
            (self.rank.parts(), self.rank.unused());
        Rows::<W>::each(rows.len, |row| {
            let (word, one) = self.counter(binning.of(rows.bits[row.index]), row, unused);
            // SAFETY: any bits have a bin.
            unsafe { atomic::shared_add(word, one) }
        });
        thread::barrier();

        // They are read twice, as a thread has no registers to keep them.
        let words = || bins.cast::<OwnBins>().nearest(thread::index());
        let both = |word: u32| word.wrapping_mul(0x1_0001) >> 16;
        let add =
            |(items, looks): (u32, u32), word| (items + both(word), looks + both(word).pow(2));
        let (items, looks) = words().into_iter().fold((0, 0), add);
        if looks > LOOKS_FOR_A_DIGIT.pow(2) {
            // SAFETY: the word exists.
            unsafe { atomic::shared_add(self.looks.start().address, looks) }
        }
        let mut next = sum.exclusive(items);
        if self.looks.nearest(0) > most_looks {
            return false;
        }
        let starts = words().map(|word| {
            let starts = next * 0x1_0001 + (word << 16);
            next += both(word);
            starts
        });
        bins.cast::<OwnBins>().set(thread::index(), starts);
        thread::barrier();
        true
    }

    /// Puts each item in some slot of its bin. The counter moves from the bin's first slot to that of the next.
    #[inline(always)]
    fn scatter<const ORDERED: bool>(self, rows: &Rows<W>, binning: Binning<W>) {
        // The optimiser would keep each row's counter from before.
        let (binning, len) = (Binning { scale: math::opaque(binning.scale), ..binning }, rows.len);
        // SAFETY: the slots are those of the items and of the padding, which `sort` has checked to fit.
        let put = |slot: u32, bits: W, place: u32| unsafe {
            self.bits().start().add(slot).write(bits);
            if ORDERED {
                self.lists[1].start().add(slot).write(place as u16);
            }
        };
        let unused = self.rank.unused();
        let slot = |row: Row| {
            let (word, one) = self.counter(binning.of(rows.bits[row.index]), row, unused);
            // SAFETY: any bits have a bin.
            let before = unsafe { atomic::shared_fetch_add(word, one) };
            // The factor brings the counter to the upper half.
            before.wrapping_mul(0x1_0001 - one) >> 16
        };
        Rows::<W>::each_batch(
            len,
            #[inline(always)]
            |batch| {
                let slots: [u32; BATCH_ROWS] = core::array::from_fn(|i| slot(batch[i]));
                for i in 0..BATCH_ROWS {
                    if batch[i].has_item {
                        put(slots[i], rows.bits[batch[i].index], batch[i].place);
                    }
                }
            },
        );
        if thread::index() < LOOKS {
            put(len + thread::index(), !W::ZERO, u32::MAX);
        }
        thread::barrier();
    }

    /// Ranks each item among those of its bin. What it sees of later bins and of the padding does not go before it.
    #[inline(always)]
    fn rank_in_bins<const ORDERED: bool>(
        self,
        len: u32,
        binning: Binning<W>,
        write: impl Fn(u32, W),
    ) {
        let end = |bin: u32| {
            // SAFETY: the offset is that of a counter.
            u32::from(unsafe {
                self.rank.parts().0.start().cast::<u8>().add(bin).cast::<u16>().read()
            })
        };
        // SAFETY: it is given slots up to the end of the padding.
        let item = |slot: u32, tie: u32| unsafe {
            (
                self.bits().start().add(slot).read(),
                if ORDERED { self.lists[1].start().add(slot).read().into() } else { tie },
            )
        };
        // The lanes loop together, or else they would stay apart for all later rows.
        for row in strided(warp::index() * LANES, len, thread::block_size()) {
            thread::keep_rolled();
            let slot = (row + warp::lane()).min(len - 1);
            let (bits, place) = item(slot, 0);
            let bin = binning.of(bits);
            let (mut first, end) = (end(bin.wrapping_sub(2) & (binning.bytes - 2)), end(bin));
            let mut rank = first;
            while {
                thread::keep_rolled();
                // Without an order, slots break ties. They are counted from the first.
                let (own, from) = (
                    (bits, if ORDERED { place } else { slot.saturating_sub(first) }),
                    first.min(len),
                );
                rank = (0..LOOKS)
                    .fold(rank, |rank, ahead| count_before(rank, item(from + ahead, ahead), own));
                first += LOOKS;
                warp::ballot(first < end) != 0
            } {}
            let rank = if row + warp::lane() < len { rank } else { u32::MAX };
            write(rank, bits);
            if ORDERED {
                self.lists[0].set(rank, place as u16);
            }
        }
    }

    /// Sorts by each digit in which the items differ, from the lowest, and returns the list.
    #[inline(always)]
    fn by_digits(self, rows: &Rows<W>) -> Shared<u16> {
        let ([mut from, mut into], len) = (self.lists, rows.len);
        // The bits that are set in some item, and those that are clear in some.
        let mut seen = [W::ZERO; 2];
        Rows::<W>::each(len, |Row { index, place, .. }| {
            let bits = rows.bits[index];
            self.bits().set(place, bits);
            from.set(place, place as u16);
            seen = [seen[0] | bits, seen[1] | !bits];
        });
        let [set, clear] =
            all_reduce(self.seen, seen, [W::ZERO; 2], |a, b| [a[0] | b[0], a[1] | b[1]]);
        let mut varying: u64 = (set & clear).into();

        let share = len.div_ceil(thread::block_size()) * LANES;
        let rows = || strided(warp::index() * share, len.min((warp::index() + 1) * share), LANES);
        while varying != 0 {
            let shift = varying.trailing_zeros();
            varying &= !(u64::from(RADIX - 1) << shift);
            // Lanes past the end take the highest digit, which keeps them there.
            let item = |row: u32| {
                let place = from.nearest((row + warp::lane()).min(len - 1));
                let digit = (self.bits().nearest(place.into()).into() >> shift) as u32 % RADIX;
                (place, if row + warp::lane() < len { digit } else { RADIX - 1 })
            };
            self.rank.clear();
            rows().map(item).for_each(|(_, digit)| self.rank.count(digit));
            self.rank.scan(|_| (), |_| ());
            rows().map(item).for_each(|(place, digit)| into.set(self.rank.rank(digit), place));
            thread::barrier();
            (from, into) = (into, from);
        }
        from
    }
}
