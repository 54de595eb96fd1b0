//! The first step: a histogram of every digit, and the plan that follows from them.

use super::plan::{FEWEST_SAVED_PASSES, Plan, SAMPLE, Statistics, grouping_digits};
use super::{Finding, RadixSort};
use crate::arch::{atomic, math, thread};
use crate::block::{RADIX, each_loaded};
use crate::grid::Workers;
use crate::memory::{self, SharedCarver, Span, strided};
use crate::number::{Bits, Number};
use crate::tile::{Aligned, Source};
use crate::warp::{self, LANES};

/// The words of the table in which the keys of a sample meet.
const TABLE_WORDS: u32 = 3 * SAMPLE;

#[derive(Clone, Copy)]
pub(super) struct Shared {
    statistics: memory::Shared<Statistics>,
    counters: memory::Shared<u32>,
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

impl<K: Number, const PAIRS: bool> RadixSort<K, PAIRS> {
    pub(super) fn carve_count(&self, carver: &mut SharedCarver) -> Shared {
        let table = if self.samples(self.len.most()) != 0 { TABLE_WORDS } else { 0 };
        Shared {
            statistics: carver.take(Self::DIGITS),
            counters: carver.take(table.max(Self::DIGITS * RADIX * self.sizes.copies)),
        }
    }

    /// How many of the step's tasks take a sample, each for one digit that groups could end at.
    pub(super) fn samples(&self, len: u64) -> u32 {
        if self.sizes.is_sampled(len) {
            Self::DIGITS.saturating_sub(FEWEST_SAVED_PASSES + 1)
        } else {
            0
        }
    }

    #[inline(always)]
    pub(super) fn count(&self, Shared { counters, .. }: Shared, len: u64, workers: Workers) {
        let samples = self.samples(len);
        match workers.own.checked_sub(samples) {
            Some(own) => {
                self.add_up(counters, len, Workers { own, count: workers.count - samples })
            }
            None => self.sample(counters, len, FEWEST_SAVED_PASSES + workers.own),
        }
        self.states.clear(self.sizes.tiling(len).tiles, workers);
    }

    /// Has a warp add its lanes' counts to one of the findings.
    pub(super) fn report(&self, finding: u32, count: u32) {
        let count = warp::reduce(Some(count), LANES, Some(0), |a, b| a + b).unwrap_or(0);
        if count != 0 && u64::from(finding) < self.findings.len() {
            // SAFETY: the word exists.
            unsafe { atomic::add_u32(self.findings.start().add(finding.into()).address, count) }
        }
    }

    /// Counts the pairs in a sample that agree from `digit` up. A few are missed, where others took their entry.
    #[inline(always)]
    fn sample(&self, table: memory::Shared<u32>, len: u64, digit: u32) {
        assert!(TABLE_WORDS <= table.len());
        clear(table, TABLE_WORDS);
        let key = |draw: u32| {
            let index = (u128::from(scrambled((draw + 1).into())) * u128::from(len)) >> 64;
            self.keys.input.nearest(index as u64)
        };
        let mut pairs = 0;
        each_loaded::<4, _>(SAMPLE, key, |_, key| {
            let hash = scrambled(self.digits_from(key, digit));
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
    }

    /// Adds this block's share of the keys to the histograms.
    #[inline(always)]
    fn add_up(&self, counters: memory::Shared<u32>, len: u64, workers: Workers) {
        // Eight digits have no room for copies.
        let (copies, all) =
            (if Self::DIGITS == 8 { 1 } else { self.sizes.copies }, Self::DIGITS * RADIX);
        assert!(all * copies <= counters.len() && u64::from(all) <= self.counts.len());
        let (own_copy, mut has_twins) = (counters.start().add(warp::lane() & (copies - 1)), false);
        // Hidden from the optimiser, so that a digit takes one instruction to cut out and one to find its counter.
        let first_of = |digit: u32| own_copy.add(digit * RADIX * copies).address;
        let firsts: [u32; 8] = core::array::from_fn(|digit| match digit as u32 {
            digit if digit < Self::DIGITS && Self::DIGITS < 8 => math::opaque(first_of(digit)),
            digit => first_of(digit),
        });
        let count = |key: K| {
            let bits = self.digits_from(key, 0);
            for digit in 0..Self::DIGITS {
                let value = math::opaque(u32::from((bits >> (8 * digit)) as u8));
                // SAFETY: each value of each digit has its copies.
                unsafe { atomic::shared_increment(firsts[digit as usize] + value * (4 * copies)) }
            }
        };

        clear(counters, all * copies);
        // Neighbouring warp tiles go to different blocks, so that a short input reaches them all.
        let (keys, own) = (
            Aligned::new(self.keys.input.part(0, len)),
            warp::index() * workers.count + workers.own,
        );
        if own == 0
            && let Some((key, _)) = keys.ragged_item()
        {
            count(key);
            has_twins |= self.order.has_twins(key);
        }
        for index in strided(own.into(), keys.warp_tiles(), (workers.count * warp::count()).into())
        {
            let loaded = keys.load_existing(index);
            for v in 0..Aligned::<Span<K>>::VECTORS {
                loaded.with_vector(v, |keys, _| {
                    for &key in keys {
                        count(key);
                        has_twins |= self.order.has_twins(key);
                    }
                });
            }
        }
        if K::FLOAT {
            self.report(Self::DIGITS + Finding::Twin as u32, has_twins.into());
        }

        thread::barrier();
        for value in strided(thread::index(), all, thread::block_size()) {
            // Each lane starts at another copy, and so another bank.
            let copy = |i: u32| {
                u64::from(counters.nearest(value * copies + ((warp::lane() + i) & (copies - 1))))
            };
            if let count @ 1.. = (0..copies).map(copy).sum() {
                // SAFETY: each value of each digit has a word.
                unsafe { atomic::add_u64(self.counts.start().add(value.into()).address, count) }
            }
        }
    }

    /// Has a warp for each digit sum up its histogram.
    #[inline(always)]
    pub(super) fn sum_up(&self, Shared { statistics, .. }: Shared, len: u64) {
        let digit = warp::index();
        if warp::ballot(digit >= Self::DIGITS) != 0 {
            return;
        }
        let agreeing = self.findings.span().near(digit);
        let counts: [u64; 8] =
            bytemuck::cast(self.counts.span().realigned::<[u128; 4]>().near(thread::index()));
        let squares: f32 = counts.into_iter().map(|count| count as f32 * count as f32).sum();
        let most = warp::all_reduce(counts.into_iter().fold(0, u64::max), 0, u64::max);
        let agreement = math::rough_quotient(
            warp::all_reduce(squares, 0.0, |a, b| a + b),
            len as f32 * len as f32,
        );
        if warp::lane() == 0 {
            statistics.set(digit, Statistics { most, agreement, agreeing });
        }
    }

    #[inline(always)]
    pub(super) fn plan(&self, Shared { statistics, .. }: Shared, len: u64) -> Plan {
        let is_plain = self.order.is_whole() && !(K::FLOAT && self.has_found(Finding::Twin));
        // Floats take longer to finish, and those near zero crowd their tile.
        let fewest_saved = FEWEST_SAVED_PASSES + u32::from(K::FLOAT);
        let varies = |digit| u32::from(statistics.nearest(digit).most < len) << digit;
        let varying = (0..Self::DIGITS).map(varies).sum();
        let digits = grouping_digits(
            (len, varying),
            |digit| statistics.nearest(digit),
            (self.sizes.most_in_group(), fewest_saved),
        );
        Plan::after_count(len, (digits, varying), self.keys.is_in_place(), is_plain)
    }
}
