//! The best few of a stream of any length.
//!
//! A *candidate* is a key's ordered bits and its index, so no two are equal and the lowest index wins a tie. Those that are within
//! a *bound* go to a buffer. When that fills, a radix select finds a tighter bound, and *prunes* the buffer to the best. What did
//! not fit is then loaded again, so no input can overflow it.

use super::{PrefixSum, all_reduce};
use crate::arch::{atomic, math, thread};
use crate::memory::{Shared, SharedCarver, strided};
use crate::number::Word;
use crate::warp::{self, LANES};

/// A thread's part of a histogram.
type OwnBins = [u32; 8];

/// Ordered bits and an index. The less, the better.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<W> {
    pub(crate) bits: W,
    pub(crate) index: u64,
}

impl<W: Word> Candidate<W> {
    /// No other is worse.
    #[inline(always)]
    pub(crate) fn worst() -> Self {
        Self { bits: !W::ZERO, index: u64::MAX }
    }

    #[inline(always)]
    pub(crate) fn beats(self, other: Self) -> bool {
        (self.bits < other.bits) | (self.bits == other.bits) & (self.index < other.index)
    }
}

/// The shared memory of a [`Contest`]. The block's warps must be a power of two.
#[derive(Clone, Copy)]
pub struct Best<W> {
    bits: Shared<W>,
    indices: Shared<u64>,
    bins: Shared<u32>,
    /// The slots that a pruning frees, while the bins are not in use.
    holes: Shared<u16>,
    sum: PrefixSum<u32>,
    spreads: Shared<[u64; 2]>,
    words: Shared<u32>,
}

/// The slots of the words. Threads have claimed so many slots of the buffer, also past its end.
const CLAIMED: u32 = 0;
/// Two words, for even and odd rounds, with the last round that found the buffer full.
const FULL: u32 = 1;
const HOLES_FOUND: u32 = 3;
const HOLES_FILLED: u32 = 4;
/// Three words: the bin with the last of the best, the candidates before it, and those in it.
const DECIDING: u32 = 5;

impl<W: Word> Best<W> {
    /// The most that a contest may want for each thread.
    pub(crate) const MOST_FOR_THREAD: u32 = (size_of::<OwnBins>() / size_of::<u16>()) as u32;

    pub(crate) fn new(carver: &mut SharedCarver, capacity: u32) -> Self {
        let bins = carver.take::<OwnBins>(carver.warps() * LANES).cast::<u32>();
        Self {
            words: carver.take(DECIDING + 3),
            sum: PrefixSum::new(carver),
            spreads: carver.take_by_warp(),
            bins,
            holes: bins.cast(),
            bits: carver.take(capacity),
            indices: carver.take(capacity),
        }
    }

    /// Begins to look for so many of the best, which must be fewer than its capacity, and at least one.
    #[inline(always)]
    pub(crate) fn begin(self, wanted: u32) -> Contest<W> {
        thread::barrier();
        self.words.set(thread::index(), 0);
        thread::barrier();
        Contest { best: self, wanted, bound: Candidate::worst(), round: 0 }
    }

    /// The candidate in a `slot`.
    #[inline(always)]
    pub(crate) fn get(self, slot: u32) -> Candidate<W> {
        Candidate { bits: self.bits.nearest(slot), index: self.indices.nearest(slot) }
    }

    #[inline(always)]
    fn set(self, slot: u32, candidate: Candidate<W>) {
        self.bits.set(slot, candidate.bits);
        self.indices.set(slot, candidate.index);
    }

    /// Adds `count` to one of the words, and returns what that was.
    #[inline(always)]
    fn claim(self, word: u32, count: u32) -> u32 {
        assert!(word < self.words.len());
        // SAFETY: the word exists.
        unsafe { atomic::shared_fetch_add(self.words.start().add(word).address, count) }
    }

    /// A bound that just so many `wanted` of the first `len` are within. The bits decide, and then the indices of any ties.
    #[inline(always)]
    fn select(self, len: u32, wanted: u32) -> Candidate<W> {
        let (bits, ties) = self.select_by(len, wanted, |slot| Some(self.bits.nearest(slot)));
        let tied =
            |slot: u32| (self.bits.nearest(slot) == bits).then(|| self.indices.nearest(slot));
        Candidate {
            bits,
            index: if ties == 0 { u64::MAX } else { self.select_by(len, ties, tied).0 },
        }
    }

    /// A limit that takes in the `wanted` least values. Unless just those are within it, also how many of them equal it.
    #[inline(always)]
    fn select_by<V: Word>(
        self,
        len: u32,
        mut wanted: u32,
        value: impl Fn(u32) -> Option<V> + Copy,
    ) -> (V, u32) {
        let (nothing, joined) =
            ([!V::ZERO, V::ZERO], |a: [V; 2], b: [V; 2]| [a[0].min(b[0]), a[1].max(b[1])]);
        let own = slots(0, len)
            .filter_map(value)
            .fold(nothing, |spread, value| joined(spread, [value; 2]));
        let [mut low, high] =
            all_reduce(self.spreads.cast().part(0, warp::count()), own, nothing, joined);
        let mut span = high.minus(low);
        while wanted != 0 && span != V::ZERO {
            thread::keep_rolled();
            let shift = (span.into().ilog2() + 1).saturating_sub(self.bins.len().ilog2());
            let bin = |slot| {
                value(slot)
                    .map(|value| value.minus(low))
                    .filter(|&above| above <= span)
                    .map(|above| (above.into() >> shift) as u32)
            };
            let [bin, before, inside] = self.deciding_bin(len, wanted, bin);
            let skipped = V::truncate(u64::from(bin) << shift);
            (low, span) =
                (low.plus(skipped), span.minus(skipped).min(V::truncate((1 << shift) - 1)));
            wanted = if before + inside == wanted { 0 } else { wanted - before };
        }
        thread::barrier();
        (low.plus(span), wanted)
    }

    /// Counts the slots that have a `bin`, and returns the words of [`DECIDING`].
    #[inline(always)]
    fn deciding_bin(self, len: u32, wanted: u32, bin: impl Fn(u32) -> Option<u32>) -> [u32; 3] {
        let (by_thread, own_index) = (self.bins.cast::<OwnBins>(), math::opaque(thread::index()));
        by_thread.set(own_index, OwnBins::default());
        thread::barrier();
        for bin in slots(0, len).filter_map(bin) {
            // SAFETY: the bins are a power of two, so the mask gives one of them.
            unsafe {
                atomic::shared_increment(self.bins.start().add(bin & (self.bins.len() - 1)).address)
            }
        }
        thread::barrier();
        let own = by_thread.nearest(own_index);
        let all = (0..own.len()).map(|i| own[i]).sum::<u32>();
        let mut before = self.sum.exclusive(all);
        if before < wanted && wanted <= before + all {
            let mut deciding = [0; 3];
            (0..own.len()).for_each(|i| {
                if before < wanted {
                    deciding = [own_index * own.len() as u32 + i as u32, before, own[i]];
                }
                before += own[i];
            });
            (0..3).for_each(|i| self.words.set(DECIDING + i, deciding[i as usize]));
        }
        thread::barrier();
        [0, 1, 2].map(|i| self.words.nearest(DECIDING + i))
    }

    /// Sorts the first `len` by a bitonic network. A barrier must come before.
    #[inline(always)]
    pub(crate) fn sort(self, len: u32) {
        let (mut half, mut distance) = (1, 1);
        while half < len {
            thread::keep_rolled();
            // Each merge first compares its halves in mirror order, so a missing candidate stands for the worst.
            let mask = if distance == half { 2 * half - 1 } else { distance };
            for pair in slots(0, len.next_power_of_two() / 2) {
                let slot = 2 * pair - (pair & (distance - 1));
                if slot ^ mask < len {
                    let [first, second] = [self.get(slot), self.get(slot ^ mask)];
                    if second.beats(first) {
                        self.set(slot, second);
                        self.set(slot ^ mask, first);
                    }
                }
            }
            thread::barrier();
            (half, distance) =
                if distance == 1 { (2 * half, 2 * half) } else { (half, distance / 2) };
        }
    }
}

/// This thread's slots from `first` up to `end`.
#[inline(always)]
fn slots(first: u32, end: u32) -> impl Iterator<Item = u32> {
    strided(first + math::opaque(thread::index()), end, thread::block_size())
        .inspect(|_| thread::keep_rolled())
}

/// One search for the best. All threads hold the same.
pub(crate) struct Contest<W> {
    best: Best<W>,
    wanted: u32,
    /// All that it has left out is worse than this.
    pub(crate) bound: Candidate<W>,
    round: u32,
}

impl<W: Word> Contest<W> {
    /// Enters what each thread will `load`: so many ordered bits, a mask of those that are present, and their indices.
    /// None of those is below the one that comes with them. After the `is_last` of these calls, [`Self::found`] tells the outcome.
    #[inline(always)]
    pub(crate) fn enter<const N: usize, Index: Fn(usize) -> u64>(
        &mut self,
        is_last: bool,
        load: impl Fn() -> ([W; N], u32, (u64, Index)),
    ) {
        let (best, capacity, mut waiting) = (self.best, self.best.bits.len(), u32::MAX);
        // A bound that is tightened early spares most threads all but the first test.
        let full = capacity.min(self.wanted + self.wanted.max(thread::block_size()));
        loop {
            thread::keep_rolled();
            self.round += 1;
            if waiting != 0 {
                let (bits, present, (lowest, index)) = load();
                let is_in = |bits: W| {
                    (bits < self.bound.bits)
                        | (bits == self.bound.bits) & (lowest <= self.bound.index)
                };
                waiting &= if is_in((1..N).fold(bits[0], |least, i| least.min(bits[i]))) {
                    present
                } else {
                    0
                };
                if waiting != 0 {
                    waiting &= (0..N).fold(0, |mask, i| mask | u32::from(is_in(bits[i])) << i);
                    let mut slot = best.claim(CLAIMED, waiting.count_ones());
                    if slot + waiting.count_ones() > full {
                        // SAFETY: the word exists.
                        unsafe {
                            atomic::shared_swap(
                                best.words.start().add(FULL + self.round % 2).address,
                                self.round,
                            )
                        };
                    }
                    (0..N).for_each(|i| {
                        if (waiting >> i & 1 != 0) & (slot < capacity) {
                            best.set(slot, Candidate { bits: bits[i], index: index(i) });
                            (waiting, slot) = (waiting ^ 1 << i, slot + 1);
                        }
                    });
                }
            }
            thread::barrier();
            let is_full = best.words.nearest(FULL + self.round % 2) == self.round;
            if !(is_full || is_last) || !self.prune() {
                return;
            }
        }
    }

    /// How many are in the first slots, in any order.
    pub(crate) fn found(&self) -> u32 {
        self.best.words.nearest(CLAIMED)
    }

    /// Leaves the best so far in the first slots, and returns whether any did not fit.
    #[inline(always)]
    fn prune(&mut self) -> bool {
        let (best, wanted, claimed) = (self.best, self.wanted, self.best.words.nearest(CLAIMED));
        let len = claimed.min(best.bits.len());
        if len > wanted {
            let bound = best.select(len, wanted);
            self.bound = if bound.beats(self.bound) { bound } else { self.bound };
            for slot in slots(0, wanted).filter(|&slot| bound.beats(best.get(slot))) {
                best.holes.set(best.claim(HOLES_FOUND, 1), slot as u16);
            }
            thread::barrier();
            for winner in slots(wanted, len)
                .map(|slot| best.get(slot))
                .filter(|&candidate| !bound.beats(candidate))
            {
                // Only candidates that do not all differ, which bad data can make, would run out of holes.
                let hole = best.claim(HOLES_FILLED, 1);
                if hole < best.words.nearest(HOLES_FOUND) {
                    best.set(best.holes.nearest(hole).into(), winner);
                }
            }
            thread::barrier();
            if thread::index() == 0 {
                best.words.set(CLAIMED, wanted);
                best.words.set(HOLES_FOUND, 0);
                best.words.set(HOLES_FILLED, 0);
            }
        }
        thread::barrier();
        claimed > len
    }
}
