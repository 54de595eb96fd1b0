//! The first launch: a histogram of every digit, and the plan that follows from them.

use super::Job;
use super::plan::{FEWEST_SAVED_PASSES, Plan, Statistics, Ties};
use crate::arch::{atomic, math, thread};
use crate::block::{RADIX, each_loaded};
use crate::grid::Arrivals;
use crate::launch::{Bounds, Kernel};
use crate::memory::{self, SharedCarver, Span, SpanMut, strided};
use crate::number::{Bits, Number};
use crate::ops::Twins;
use crate::tile::{Aligned, Source};
use crate::warp::{self, LANES};

/// The keys in a sample, and the words of the table in which they meet.
const SAMPLE: u32 = 4 << 10;
const TABLE_WORDS: u32 = 3 * SAMPLE;

/// The kernel that counts the digits of keys `K`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Count<K: Number> {
    pub(super) job: Job<K>,
    /// For each digit, how many pairs in a sample agree from there up. Then words that are not zero if
    /// there are negative zeros, and NaNs.
    pub(super) findings: SpanMut<u32>,
    pub(super) arrivals: Arrivals,
    /// Of each counter, a power of two up to 32. With one for each lane no two lanes share a bank.
    pub(super) copies: u32,
    /// The shortest input that is sampled.
    pub(super) sampled_from: u64,
}

/// The shared memory of [`Count`].
#[derive(Clone, Copy)]
pub struct Shared {
    counters: memory::Shared<u32>,
    most: memory::Shared<u64>,
    is_last: memory::Shared<u32>,
}

impl<K: Number> Kernel for Count<K> {
    const BOUNDS: Bounds = Bounds { threads: 1024, blocks: 1 };
    type Shared = Shared;

    fn carve(&self, carver: &mut SharedCarver) -> Shared {
        let table = if self.sampled_from <= self.job.len.most() { TABLE_WORDS } else { 0 };
        Shared {
            counters: carver.take(table.max(Job::<K>::DIGITS * RADIX * self.copies)),
            most: carver.take(Job::<K>::DIGITS),
            is_last: carver.take(1),
        }
    }

    fn run(&self, Shared { counters, most, is_last }: Shared) {
        let Some(len) = self.job.long_len() else { return };
        self.job.states.clear(self.job.sizes.tiling(len).tiles);
        if len >= self.sampled_from {
            strided(
                FEWEST_SAVED_PASSES + thread::block_index(),
                Job::<K>::DIGITS,
                thread::grid_size(),
            )
            .for_each(|digit| self.sample(counters, len, digit));
        }
        self.count(counters, len);
        if self.arrivals.is_last_block(is_last) {
            strided(warp::index(), Job::<K>::DIGITS, warp::count())
                .for_each(|digit| self.scan(most, digit));
            thread::barrier();
            if thread::index() == 0 {
                self.plan(most, len);
            }
        }
    }
}

fn clear(words: memory::Shared<u32>, len: u32) {
    strided(thread::index(), len / 4, thread::block_size())
        .for_each(|at| words.cast().set(at, [0_u32; 4]));
    thread::barrier();
}

fn scrambled(value: u64) -> u64 {
    let value = (value ^ value >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (value ^ value >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

impl<K: Number> Count<K> {
    fn report(&self, finding: u32, count: u32) {
        let count = warp::reduce(Some(count), LANES, Some(0), |a, b| a + b).unwrap_or(0);
        if count != 0 && u64::from(finding) < self.findings.len() {
            // SAFETY: the word exists.
            unsafe { atomic::add_u32(self.findings.start().add(finding.into()).address, count) }
        }
    }

    /// Counts the pairs in a sample that agree from `digit` up. A few are missed, where others took their entry.
    fn sample(&self, table: memory::Shared<u32>, len: u64, digit: u32) {
        assert!(TABLE_WORDS <= table.len());
        clear(table, TABLE_WORDS);
        let key = |draw: u32| {
            let index = (u128::from(scrambled((draw + 1).into())) * u128::from(len)) >> 64;
            self.job.keys.input.nearest(index as u64)
        };
        let mut pairs = 0;
        each_loaded::<4, _>(SAMPLE, key, |_, key| {
            let hash = scrambled(self.job.digits_from(self.job.order.ordered_bits(key), digit));
            let (entry, tag) = (
                table.start().add(2 * ((hash >> 40) as u32 % (TABLE_WORDS / 2))),
                (hash >> 8) as u32 | 1,
            );
            // SAFETY: an entry is two words of the table.
            unsafe {
                if [0, tag].contains(&atomic::shared_claim(entry.address, tag)) {
                    pairs += atomic::shared_fetch_increment(entry.add(1).address);
                }
            }
        });
        self.report(digit, pairs);
        thread::barrier();
    }

    /// Adds this block's share of the keys to the histograms.
    fn count(&self, counters: memory::Shared<u32>, len: u64) {
        let (job, copies, all) = (&self.job, self.copies, Job::<K>::DIGITS * RADIX);
        assert!(all * copies <= counters.len() && u64::from(all) <= job.starts.len());
        let (own_copy, mut twins) =
            (counters.start().add(warp::lane() & (copies - 1)), Twins::default());
        // Hidden from the optimiser, so that a digit takes one instruction to cut out and one to find its counter.
        let firsts: [u32; 8] = core::array::from_fn(|digit| match digit as u32 {
            digit if digit < Job::<K>::DIGITS => {
                math::opaque(own_copy.add(digit * RADIX * copies).address)
            }
            _ => 0,
        });
        let mut count = |key: K| {
            let bits = job.digits_from(job.order.ordered_bits(key), 0);
            let Twins { zeros, nans } = job.order.twins(key);
            twins = Twins { zeros: twins.zeros | zeros, nans: twins.nans | nans };
            for digit in 0..Job::<K>::DIGITS {
                let value = math::opaque(u32::from((bits >> (8 * digit)) as u8));
                // SAFETY: each value of each digit has its copies.
                unsafe { atomic::shared_increment(firsts[digit as usize] + value * (4 * copies)) }
            }
        };

        let (keys, own) = (job.keys.input.part(0, len), thread::block_index() * warp::count());
        let in_block = Aligned::<Span<K>>::WARP_TILE_ITEMS * u64::from(warp::count());
        keys.part(u64::from(thread::block_index()) * in_block, in_block).prefetch();
        clear(counters, all * copies);
        let (keys, own) = (Aligned::new(keys), own + warp::index());
        if own == 0 {
            keys.ragged_item().map(&mut count);
        }
        for index in
            strided(own.into(), keys.warp_tiles(), (thread::grid_size() * warp::count()).into())
        {
            let Some(loaded) = keys.load(index) else { break };
            for v in 0..Aligned::<Span<K>>::VECTORS {
                loaded.with_vector(v, |keys, _| keys.iter().copied().for_each(&mut count));
            }
        }
        if K::FLOAT {
            self.report(Job::<K>::DIGITS, twins.zeros.into());
            self.report(Job::<K>::DIGITS + 1, twins.nans.into());
        }

        thread::barrier();
        for value in strided(thread::index(), all, thread::block_size()) {
            // Each lane starts at another copy, and so another bank.
            let copy = |i: u32| {
                u64::from(counters.nearest(value * copies + ((warp::lane() + i) & (copies - 1))))
            };
            if let count @ 1.. = (0..copies).map(copy).sum() {
                // SAFETY: each value of each digit has a word.
                unsafe { atomic::add_u64(job.starts.start().add(value.into()).address, count) }
            }
        }
    }

    /// Has a warp turn the histogram of `digit` into starts, and note its greatest count.
    fn scan(&self, most: memory::Shared<u64>, digit: u32) {
        let (starts, own) =
            (self.job.starts.cast::<[u64; 8]>(), u64::from(digit * LANES + warp::lane()));
        let counts = starts.span().nearest(own);
        if let Some(count) =
            warp::reduce(Some(counts.into_iter().fold(0, u64::max)), LANES, Some(0), u64::max)
        {
            most.set(digit, count);
        }
        let sum: u64 = counts.into_iter().sum();
        let mut next = warp::inclusive_sum(sum) - sum;
        starts.set(
            own,
            counts.map(|count| {
                next += count;
                next - count
            }),
        );
    }

    fn plan(&self, most: memory::Shared<u64>, len: u64) {
        let (job, finding) = (&self.job, |index: u32| self.findings.span().near(index));
        let statistics = |digit| Statistics {
            most: most.nearest(digit),
            mean_group: finding(digit) as f32 * len as f32 * (2.0 / (SAMPLE * SAMPLE) as f32),
        };
        let ties = match [0, 1].map(|kind| finding(Job::<K>::DIGITS + kind) != 0) {
            _ if !job.order.is_whole() => Ties::Several,
            [false, false] => Ties::None,
            [true, false] => Ties::Zeros,
            [false, true] => Ties::Nans,
            [true, true] => Ties::Several,
        };
        let plan = Plan::new(
            (len, Job::<K>::DIGITS),
            job.sizes.tiling(len),
            statistics,
            job.sizes.most_in_group(),
            (job.keys.is_in_place(), ties),
        );
        job.plan.set(0, plan);
    }
}
