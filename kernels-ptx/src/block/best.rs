//! A block's buffer of candidates for a top-k, and how it finds the best among them.
//!
//! A *candidate* is a key's ordered bits and its index, so no two are equal and the lowest index wins a tie. A *bound* takes in the
//! candidates that are no worse than it.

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

/// The buffer. The block's warps must be a power of two.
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

    /// Empties it.
    #[inline(always)]
    pub(super) fn clear(self) {
        thread::barrier();
        self.words.set(thread::index(), 0);
        thread::barrier();
    }

    pub(super) fn capacity(self) -> u32 {
        self.bits.len()
    }

    /// How many slots threads have claimed, also past the end.
    pub(crate) fn claimed(self) -> u32 {
        self.words.nearest(CLAIMED)
    }

    /// Claims so many slots in a `round`, and returns the first. If that goes past a `limit`, the round [is full](Self::is_full).
    #[inline(always)]
    pub(super) fn claim_slots(self, count: u32, (round, limit): (u32, u32)) -> u32 {
        let first = self.claim(CLAIMED, count);
        if first + count > limit {
            // SAFETY: the word exists.
            unsafe { atomic::shared_swap(self.words.start().add(FULL + round % 2).address, round) };
        }
        first
    }

    /// It may be asked between the barrier that ends a `round` and the next.
    pub(super) fn is_full(self, round: u32) -> bool {
        self.words.nearest(FULL + round % 2) == round
    }

    /// The candidate in a `slot`.
    #[inline(always)]
    pub(crate) fn get(self, slot: u32) -> Candidate<W> {
        Candidate { bits: self.bits.nearest(slot), index: self.indices.nearest(slot) }
    }

    #[inline(always)]
    pub(super) fn set(self, slot: u32, candidate: Candidate<W>) {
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

    /// Keeps the `wanted` best of the first `len`, which are more, in the first slots, and returns a bound for just those.
    #[inline(always)]
    pub(super) fn prune(self, len: u32, wanted: u32) -> Candidate<W> {
        let bound = self.select(len, wanted);
        for slot in slots(0, wanted).filter(|&slot| bound.beats(self.get(slot))) {
            self.holes.set(self.claim(HOLES_FOUND, 1), slot as u16);
        }
        thread::barrier();
        for winner in slots(wanted, len)
            .map(|slot| self.get(slot))
            .filter(|&candidate| !bound.beats(candidate))
        {
            // Only candidates that do not all differ, which bad data can make, would run out of holes.
            let hole = self.claim(HOLES_FILLED, 1);
            if hole < self.words.nearest(HOLES_FOUND) {
                self.set(self.holes.nearest(hole).into(), winner);
            }
        }
        thread::barrier();
        if thread::index() == 0 {
            self.words.set(CLAIMED, wanted);
            self.words.set(HOLES_FOUND, 0);
            self.words.set(HOLES_FILLED, 0);
        }
        thread::barrier();
        bound
    }

    /// Ordered bits that at least the `wanted` best of the threads' own `bits` do not pass, and seldom many more. Only those in the
    /// mask are `present`. With too few of them, it is all ones.
    #[inline(always)]
    pub(super) fn estimate<const N: usize>(self, bits: &[W; N], present: u32, wanted: u32) -> W {
        // The best of each thread are enough between them, if there are as many threads.
        let least = (1..N).fold(bits[0], |least, i| least.min(bits[i]));
        let counts = |i: usize| present >> i & 1 != 0;
        let reach = if wanted <= thread::block_size() && present != 0 {
            least
        } else {
            (0..N).fold(W::ZERO, |most, i| if counts(i) { most.max(bits[i]) } else { most })
        };
        let (low, span) = self.spread([least, reach]);
        let shift = self.shift_for(span);
        let [bin, _, inside] = self.deciding_bin(wanted, |count| {
            (0..N).for_each(|i| {
                if counts(i) & (bits[i].minus(low) <= span) {
                    count((bits[i].minus(low).into() >> shift) as u32);
                }
            });
        });
        if inside == 0 {
            !W::ZERO
        } else {
            low.plus(span.min(W::truncate((u64::from(bin) << shift) | ((1 << shift) - 1))))
        }
    }

    /// The least of the threads' first values, and how far the greatest of their second ones is above that.
    #[inline(always)]
    fn spread<V: Word>(self, own: [V; 2]) -> (V, V) {
        let [low, high] = all_reduce(
            self.spreads.cast().part(0, warp::count()),
            own,
            [!V::ZERO, V::ZERO],
            |a, b| [a[0].min(b[0]), a[1].max(b[1])],
        );
        (low, high.minus(low))
    }

    /// The bits to drop so that values of this `span` have a bin each.
    fn shift_for(self, span: impl Word) -> u32 {
        (u64::BITS - span.into().leading_zeros()).saturating_sub(self.bins.len().ilog2())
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
        let own = slots(0, len)
            .filter_map(value)
            .fold([!V::ZERO, V::ZERO], |[low, high], value| [low.min(value), high.max(value)]);
        let (mut low, mut span) = self.spread(own);
        while wanted != 0 && span != V::ZERO {
            thread::keep_rolled();
            let shift = self.shift_for(span);
            let bin = |slot| {
                value(slot)
                    .map(|value| value.minus(low))
                    .filter(|&above| above <= span)
                    .map(|above| (above.into() >> shift) as u32)
            };
            let [bin, before, inside] =
                self.deciding_bin(wanted, |count| slots(0, len).filter_map(bin).for_each(count));
            let skipped = V::truncate(u64::from(bin) << shift);
            (low, span) =
                (low.plus(skipped), span.minus(skipped).min(V::truncate((1 << shift) - 1)));
            wanted = if before + inside == wanted { 0 } else { wanted - before };
        }
        thread::barrier();
        (low.plus(span), wanted)
    }

    /// Has each thread `tally` its values with a function that counts one in a bin, and returns the words of [`DECIDING`]. With too
    /// few values, they stay as they were.
    #[inline(always)]
    fn deciding_bin(self, wanted: u32, tally: impl FnOnce(&dyn Fn(u32))) -> [u32; 3] {
        let (by_thread, own_index) = (self.bins.cast::<OwnBins>(), math::opaque(thread::index()));
        by_thread.set(own_index, OwnBins::default());
        thread::barrier();
        // SAFETY: the bins are a power of two, so the mask gives one of them.
        tally(&|bin| unsafe {
            atomic::shared_increment(self.bins.start().add(bin & (self.bins.len() - 1)).address)
        });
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

    /// Up to so many candidates can be ranked without a sort.
    pub(crate) fn few() -> u32 {
        thread::block_size().min(128)
    }

    /// Has some thread call `f` with the rank and the index of each of the first `len`. Unless they are [few](Self::few) or must be
    /// `in_order`, a rank is only a slot.
    #[inline(always)]
    pub(crate) fn each_ranked(self, len: u32, in_order: bool, f: impl Fn(u32, u64)) {
        if len > Self::few() {
            if in_order {
                self.sort(len);
            }
            return slots(0, len).for_each(|slot| f(slot, self.indices.nearest(slot)));
        }
        // A team of lanes compares one candidate with all.
        let doublings =
            (thread::block_size().ilog2() - len.next_power_of_two().ilog2()).min(LANES.ilog2());
        let (slot, member) =
            (thread::index() >> doublings, thread::index() & ((1 << doublings) - 1));
        let (own, others) = (
            self.get(slot.min(len.saturating_sub(1))),
            strided(member, if slot < len { len } else { 0 }, 1 << doublings),
        );
        let part = others.map(|other| u32::from(self.get(other).beats(own))).sum();
        let rank =
            (0..doublings).fold(part, |sum: u32, step| sum + warp::from_above(sum, 1 << step));
        if member == 0 && slot < len {
            f(rank, own.index);
        }
    }

    /// Sorts the first `len` by a bitonic network.
    #[inline(always)]
    fn sort(self, len: u32) {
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
