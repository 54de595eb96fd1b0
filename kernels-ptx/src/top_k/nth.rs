//! The values at some ranks of a sort's order, by a radix select.
//!
//! Each rank has a *prefix*: the ordered bits of its value, as far as they are known. A pass counts the next digit of the keys that
//! have one of those prefixes, and then one block *decides* each rank's digit. The more ranks there are, the shorter the digits.

use crate::arch::{atomic, thread};
use crate::block::PrefixSum;
use crate::grid::{Argument, Fault, Faults};
use crate::launch::{Bounds, Kernel, Launch, Limits};
use crate::memory::{IndexSpan, Shared, SharedCarver, Span, SpanMut, Temp, strided};
use crate::number::{Number, Word, WordOf};
use crate::ops::{Order, SortOrder};
use crate::tile::{Aligned, Length, partition_point};
use crate::warp::{self, LANES};

const THREADS: u32 = 512;

/// All prefixes share the counters of one digit of so many bits.
const COUNTER_BITS: u32 = 12;
const COUNTERS: u32 = 1 << COUNTER_BITS;
const OWN_COUNTERS: usize = (COUNTERS / THREADS) as usize;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
enum Step {
    Begin,
    Count,
    Decide,
}

/// The kernel that finds keys `K` by their rank.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Nth<K: Number> {
    keys: Span<K>,
    len: Length,
    ranks: IndexSpan,
    rank_count: Length,
    values: SpanMut<K>,
    /// For each rank: its prefix, how many keys with that come before it, and the first place of that in `sorted`.
    searches: SpanMut<[u64; 3]>,
    /// The prefixes in order. Before the first pass they are all the same.
    sorted: SpanMut<u64>,
    counts: SpanMut<u64>,
    step: Step,
    /// The bits of this pass's digit, and how many lie below it.
    digit_bits: u32,
    shift: u32,
    order: Order<K>,
    faults: Faults,
}

impl<K: Number> Kernel for Nth<K> {
    const BOUNDS: Bounds = Bounds { threads: THREADS, blocks: 2 };
    const HAS_WHOLE_BLOCKS: bool = true;
    /// The prefixes, the counters or their sums, and what sums them.
    type Shared = (Shared<u64>, Shared<u64>, PrefixSum<u64>);

    fn carve(&self, carver: &mut SharedCarver) -> Self::Shared {
        (carver.take(Self::MOST_RANKS), carver.take(COUNTERS), PrefixSum::new(carver))
    }

    fn run(&self, (prefixes, counters, sum): Self::Shared) {
        let (keys, ranks) =
            (self.keys.part(0, self.len.resolve()), self.rank_count.resolve() as u32);
        match self.step {
            Step::Begin => self.begin(keys.len(), ranks),
            _ if ranks == 0 => {}
            Step::Count => {
                self.count(keys, prefixes.cast().part(0, ranks), counters.cast().part(0, COUNTERS))
            }
            Step::Decide => self.decide(ranks, (prefixes, counters, sum)),
        }
    }
}

/// This thread's places below `len`.
fn own(len: u32) -> impl Iterator<Item = u32> {
    strided(thread::index(), len, THREADS)
}

impl<K: Number> Nth<K> {
    /// The most ranks of one search. With more it would take longer than a sort.
    pub const MOST_RANKS: u32 = 1024;
    const BITS: u32 = 8 * size_of::<K>() as u32;

    #[inline(always)]
    fn begin(&self, len: u64, ranks: u32) {
        own(COUNTERS).for_each(|counter| self.counts.put(counter, 0));
        for at in own(ranks) {
            let rank = self.ranks.nearest(at.into());
            if rank >= len {
                // Where there are no keys, no rank is allowed.
                let allowed = [u64::from(len == 0), len.saturating_sub(1)];
                self.faults.report(Fault::new(
                    Argument::Ranks,
                    at.into(),
                    (rank, self.ranks.is_signed()),
                    allowed,
                ));
            }
            self.searches.put(at, [0, rank.min(len.saturating_sub(1)), 0]);
            self.sorted.put(at, 0);
        }
    }

    #[inline(always)]
    fn count(&self, keys: Span<K>, prefixes: Shared<WordOf<K>>, counters: Shared<u32>) {
        own(COUNTERS).for_each(|counter| counters.set(counter, 0));
        own(prefixes.len())
            .for_each(|at| prefixes.set(at, Word::truncate(self.sorted.span().near(at))));
        thread::barrier();

        let (is_first, least) = (self.shift + self.digit_bits == Self::BITS, prefixes.nearest(0));
        let (searched, digits) =
            (if is_first { 1 } else { prefixes.len() }, (1 << self.digit_bits) - 1);
        let count = |key: K| {
            let bits = self.order.ordered_bits(key).into() & u64::MAX >> (64 - Self::BITS);
            let bits: u64 = WordOf::<K>::truncate(bits >> (self.shift % Self::BITS)).into();
            let prefix = WordOf::<K>::truncate(bits >> (self.digit_bits % 32));
            let group = if searched == 1 {
                0
            } else {
                partition_point(searched - 1, |at| prefixes.nearest(at) < prefix)
            };
            if prefix == if searched == 1 { least } else { prefixes.nearest(group) } {
                let counter = (group << self.digit_bits | bits as u32 & digits) % COUNTERS;
                // SAFETY: it is one of the counters.
                unsafe { atomic::shared_increment(counters.start().add(counter).address) }
            }
        };
        let (keys, warps) = (Aligned::new(keys), THREADS / LANES);
        let own_warp = thread::block_index() * warps + warp::index();
        keys.ragged_item().filter(|_| own_warp == 0).into_iter().for_each(|(key, _)| count(key));
        for index in
            strided(own_warp.into(), keys.warp_tiles(), (thread::grid_size() * warps).into())
        {
            let loaded = keys.load_existing(index);
            for v in 0..Aligned::<Span<K>>::VECTORS {
                loaded.with_vector(
                    v,
                    #[inline(always)]
                    |keys, _| keys.iter().for_each(|&key| count(key)),
                );
            }
        }
        thread::barrier();

        assert!(self.counts.len() == COUNTERS.into());
        for (counter, count) in own(COUNTERS)
            .map(|counter| (counter, counters.nearest(counter)))
            .filter(|&(_, count)| count != 0)
        {
            // SAFETY: it is one of the counts.
            unsafe {
                atomic::add_u64(self.counts.start().add(counter.into()).address, count.into())
            }
        }
    }

    #[inline(always)]
    fn decide(&self, ranks: u32, (prefixes, starts, sum): <Self as Kernel>::Shared) {
        let first = thread::index() * OWN_COUNTERS as u32;
        let counts: [u64; OWN_COUNTERS] =
            core::array::from_fn(|i| self.counts.span().near(first + i as u32));
        let mut before = sum.exclusive((0..OWN_COUNTERS).map(|i| counts[i]).sum());
        (0..OWN_COUNTERS).for_each(|i| {
            starts.set(first + i as u32, before);
            self.counts.put(first + i as u32, 0);
            before += counts[i];
        });
        thread::barrier();

        for at in own(ranks) {
            let [prefix, left, group] = self.searches.span().near(at);
            let first = (group as u32) << self.digit_bits;
            let rank = starts.nearest(first) + left;
            let digit = partition_point((1 << self.digit_bits) - 1, |digit: u32| {
                starts.nearest(first + digit + 1) <= rank
            });
            let prefix = prefix << self.digit_bits | u64::from(digit);
            prefixes.set(at, prefix);
            self.searches.put(at, [prefix, rank - starts.nearest(first + digit), 0]);
            if self.shift == 0 {
                self.values.put(at, self.order.any_value(Word::truncate(prefix)));
            }
        }
        thread::barrier();

        for at in own(if self.shift == 0 { 0 } else { ranks }) {
            let [prefix, left, _] = self.searches.span().near(at);
            let (less, before) = (0..ranks).fold((0, 0), |(less, before), other| {
                let theirs = prefixes.nearest(other);
                (
                    less + u32::from(theirs < prefix),
                    before + u32::from((theirs, other) < (prefix, at)),
                )
            });
            self.searches.put(at, [prefix, left, less.into()]);
            self.sorted.put(before, prefix);
        }
    }

    /// Takes the temp storage of any search.
    pub fn take(temp: &mut Temp) -> (SpanMut<[u64; 3]>, SpanMut<u64>, SpanMut<u64>) {
        (
            temp.scratch(Self::MOST_RANKS.into()),
            temp.scratch(Self::MOST_RANKS.into()),
            temp.scratch(COUNTERS.into()),
        )
    }

    /// The launches that write to `values` the one of the `keys` at each of the `ranks`.
    pub fn launches(
        limits: &Limits,
        temp: &mut Temp,
        ((keys, len), (ranks, rank_count)): ((Span<K>, Length), (IndexSpan, Length)),
        (values, faults): (SpanMut<K>, Faults),
        order: SortOrder,
    ) -> impl Iterator<Item = Launch<Self>> + use<K> {
        assert!(ranks.len() <= Self::MOST_RANKS.into());
        let ((searches, sorted, counts), order, warps) =
            (Self::take(temp), Order::of_sort(order), THREADS / LANES);
        let launch = move |step, (shift, digit_bits), blocks| {
            Launch::new(
                Self {
                    keys,
                    len,
                    ranks,
                    rank_count,
                    values,
                    searches,
                    sorted,
                    counts,
                    step,
                    digit_bits,
                    shift,
                    order,
                    faults,
                },
                blocks,
                warps,
            )
        };
        let digit =
            |left: u32, most: u32| (left != 0).then(|| (left - most.min(left), most.min(left)));
        let later_bits = COUNTER_BITS - ranks.len().next_power_of_two().ilog2();
        let digits = core::iter::successors(digit(Self::BITS, COUNTER_BITS), move |&(shift, _)| {
            digit(shift, later_bits)
        });

        let begin = launch(Step::Begin, (0, 0), 1);
        let tiles = keys.len().div_ceil(Aligned::<Span<K>>::WARP_TILE_ITEMS * u64::from(warps));
        let blocks = limits.striding_blocks::<Self>(tiles, warps, begin.geometry().shared_bytes);
        [begin].into_iter().chain(digits.flat_map(move |digit| {
            [launch(Step::Count, digit, blocks), launch(Step::Decide, digit, 1)]
        }))
    }
}
