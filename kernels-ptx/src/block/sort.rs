//! A stable sort of a tile in shared memory, by ordered bits.
//!
//! It first spreads the items over about as many *bins* as there are items, evenly from the least to the greatest. Each
//! then finds its place by a look at the few others in its bin. That takes the same time however long the keys are. If a
//! bin is crowded, it goes digit by digit instead.

use super::{PrefixSum, RADIX, RadixRank, each_loaded};
use crate::arch::{atomic, thread};
use crate::memory::{Shared, SharedCarver, strided};
use crate::number::Word;
use crate::warp::{self, LANES};
use bytemuck::Pod;

/// The bins take the place of the ranking's counters, which are this many for each thread.
type OwnBins = [u32; (RADIX / LANES) as usize];

/// Looking through a bin of more items takes longer than ranking the digits of a short key.
const CROWDED: u32 = 24;

/// The shared memory of a sort. A barrier must come before it is used again.
#[derive(Clone, Copy)]
pub struct Sort<W> {
    /// The ordered bits by their places, and afterwards anything.
    staging: Shared<u8>,
    /// Places, in an order that each step refines from one list into the other.
    lists: [Shared<u16>; 2],
    rank: RadixRank,
    spreads: Shared<Spread<W>>,
    /// The bits in which the items of each warp differ from the least.
    varying: Shared<W>,
    is_crowded: Shared<u32>,
}

/// The least and the greatest of some ordered bits.
type Spread<W> = [W; 2];

fn joined<W: Word>(a: Spread<W>, b: Spread<W>) -> Spread<W> {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// Gives every thread what all have joined, after a barrier. `join` must not mind getting a part twice.
#[inline(always)]
fn of_block<T: Pod>(by_warp: Shared<T>, own: T, nothing: T, join: impl Fn(T, T) -> T + Copy) -> T {
    if let Some(of_warp) = warp::reduce(Some(own), LANES, Some(nothing), join) {
        by_warp.set(warp::index(), of_warp);
    }
    thread::barrier();
    let all = warp::reduce(Some(by_warp.nearest(warp::lane())), LANES, Some(nothing), join);
    warp::broadcast(all.unwrap_or(nothing), 0)
}

impl<W: Word> Sort<W> {
    /// What it takes for each item of `capacity`, given how many bytes of one the caller will stage.
    pub(crate) const fn item_bytes(staged: u32) -> u32 {
        4 + if staged > size_of::<W>() as u32 { staged } else { size_of::<W>() as u32 }
    }

    pub(crate) fn new(carver: &mut SharedCarver, capacity: u32, staged: u32) -> Self {
        Self {
            staging: carver.take(capacity * (Self::item_bytes(staged) - 4)),
            lists: [carver.take(capacity), carver.take(capacity)],
            rank: RadixRank::new(carver),
            spreads: carver.take_by_warp(),
            varying: carver.take_by_warp(),
            is_crowded: carver.take(1),
        }
    }

    /// Memory that is free once [`Self::argsort`] has returned.
    pub(crate) fn staging(self) -> Shared<u8> {
        self.staging
    }

    fn bits(self) -> Shared<W> {
        self.staging.cast()
    }

    /// The places below `len`, which is not 0, in the order of their `ordered_bits`.
    #[inline(always)]
    pub(crate) fn argsort(self, len: u32, ordered_bits: impl Fn(u32) -> W) -> Shared<u16> {
        let nothing = [!W::ZERO, W::ZERO];
        let mut spread = nothing;
        each_loaded::<8, _>(len, ordered_bits, |place, bits| {
            self.bits().set(place, bits);
            spread = joined(spread, [bits; 2]);
        });
        self.rank.clear();
        self.is_crowded.set(thread::index(), 0);
        let [least, greatest] = of_block(self.spreads, spread, nothing, joined);

        let span: u64 = greatest.minus(least).into();
        if span >= (len / 8).max(RADIX).into() && self.by_bins(len, least, span) {
            self.lists[0]
        } else {
            self.by_digits(len, least)
        }
    }

    /// Sorts into the first list, unless a bin is crowded. The bits lie within `span` above `least`.
    #[inline(always)]
    fn by_bins(self, len: u32, least: W, span: u64) -> bool {
        let ((bins, sum), [sorted, binned]): ((_, PrefixSum<u32>), _) =
            (self.rank.parts(), self.lists);
        let shift = 32_u32.saturating_sub(span.leading_zeros());
        // Rounded down by enough to keep the greatest bits in the last bin.
        let scale =
            ((bins.len() - 1) as f32 * 4_294_967_296.0 / ((span >> shift) as f32 + 1.0)) as u32;
        let bin_of = |bits: W| {
            let offset = (bits.minus(least).into() >> shift) as u32;
            (((u64::from(offset) * u64::from(scale)) >> 32) as u32).min(bins.len() - 1)
        };
        let counter = |place: u32| bins.start().add(bin_of(self.bits().nearest(place))).address;

        // SAFETY: `bin_of` keeps to the bins.
        each_loaded::<4, _>(len, counter, |_, counter| unsafe {
            atomic::shared_increment(counter)
        });
        thread::barrier();
        let counts = bins.cast::<OwnBins>().nearest(thread::index());
        if warp::ballot(counts.into_iter().fold(0, u32::max) > CROWDED) != 0 && warp::lane() == 0 {
            // SAFETY: the word exists.
            unsafe { atomic::shared_increment(self.is_crowded.start().address) }
        }
        let mut next = sum.exclusive(counts.into_iter().sum());
        if self.is_crowded.nearest(0) != 0 {
            return false;
        }
        let starts = counts.map(|count| {
            next += count;
            next - count
        });
        bins.cast::<OwnBins>().set(thread::index(), starts);
        thread::barrier();

        // Each counter moves from the start of its bin to the end.
        // SAFETY: as above.
        each_loaded::<4, _>(len, counter, |place, counter| unsafe {
            binned.set(atomic::shared_fetch_increment(counter), place as u16);
        });
        thread::barrier();
        let item = |slot: u32| {
            let place = binned.nearest(slot);
            (self.bits().nearest(place.into()), place)
        };
        for own in strided(thread::index(), len, thread::block_size()).map(item) {
            let bin = bin_of(own.0);
            let (start, end) =
                (if bin == 0 { 0 } else { bins.nearest(bin - 1) }, bins.nearest(bin));
            let is_before =
                |(bits, place): (W, u16)| (bits < own.0) | (bits == own.0) & (place < own.1);
            sorted.set(
                start + (start..end).map(|slot| u32::from(is_before(item(slot)))).sum::<u32>(),
                own.1,
            );
        }
        thread::barrier();
        true
    }

    /// Sorts by each digit in which an item differs from the `least`, from the lowest, and returns the list.
    #[inline(always)]
    fn by_digits(self, len: u32, least: W) -> Shared<u16> {
        let ([mut from, mut into], share) =
            (self.lists, len.div_ceil(thread::block_size()) * LANES);
        let rows = || strided(warp::index() * share, len.min((warp::index() + 1) * share), LANES);
        let mut own = W::ZERO;
        for place in strided(thread::index(), len, thread::block_size()) {
            from.set(place, place as u16);
            own = own | (self.bits().nearest(place) ^ least);
        }
        let mut varying: u64 = of_block(self.varying, own, W::ZERO, W::bitor).into();

        while varying != 0 {
            let shift = varying.trailing_zeros();
            varying &= !(u64::from(RADIX - 1) << shift);
            let item = |row: u32| {
                let place = (row + warp::lane() < len).then(|| from.nearest(row + warp::lane()))?;
                Some((place, (self.bits().nearest(place.into()).into() >> shift) as u32 % RADIX))
            };
            self.rank.clear();
            rows().filter_map(item).for_each(|(_, digit)| self.rank.count(digit));
            self.rank.scan(|_| ());
            for (place, digit) in rows().map(|row| item(row).unwrap_or((0, RADIX - 1))) {
                into.set(self.rank.rank(digit), place);
            }
            thread::barrier();
            (from, into) = (into, from);
        }
        from
    }
}
