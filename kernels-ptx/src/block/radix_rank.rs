//! The place of each item once a tile is in the order of one digit.
//!
//! Each warp has a share of the tile, which it goes through twice: to count the digits, and after the scan to rank them.

use super::PrefixSum;
use crate::arch::{atomic, math, thread};
use crate::memory::{Shared, SharedCarver, strided};
use crate::warp::{self, LANES};

/// The values of a digit.
pub(crate) const RADIX: u32 = 256;

/// The items of a tile that have one digit.
#[derive(Clone, Copy)]
pub(crate) struct Bucket {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

/// The shared memory of a ranking: a counter for each warp and digit. The block must have a thread for each digit.
#[derive(Clone, Copy)]
pub struct RadixRank {
    counters: Shared<u32>,
    unused: Shared<u32>,
    sum: PrefixSum<u32>,
}

impl RadixRank {
    pub(crate) fn new(carver: &mut SharedCarver) -> Self {
        Self {
            counters: carver.take(carver.warps() * RADIX),
            unused: carver.take(LANES),
            sum: PrefixSum::new(carver),
        }
    }

    /// The same memory, for other uses between rankings.
    pub(super) fn parts(self) -> (Shared<u32>, PrefixSum<u32>) {
        (self.counters, self.sum)
    }

    /// The address of a counter for this lane that nothing reads. A branch around an atomic takes longer than one on that.
    pub(super) fn unused(self) -> u32 {
        math::opaque(self.unused.start().add(warp::lane()).address)
    }

    fn own(self) -> Shared<u32> {
        self.counters.part(warp::index() * RADIX, RADIX)
    }

    fn address(self, digit: u32) -> u32 {
        self.own().start().add(digit % RADIX).address
    }

    /// Has a warp begin to count.
    pub(crate) fn clear(self) {
        (0..RADIX / 4 / LANES)
            .for_each(|row| self.own().cast().set(row * LANES + warp::lane(), [0_u32; 4]));
        warp::sync();
    }

    #[inline(always)]
    pub(crate) fn count(self, digit: u32) {
        // SAFETY: the warp has a counter for each digit.
        unsafe { atomic::shared_increment(self.address(digit)) }
    }

    /// This lane's part of the warp's digits, and their counts.
    #[inline(always)]
    fn counts(self) -> impl Iterator<Item = (u32, u32)> {
        warp::sync();
        let digits = (0..RADIX / LANES).map(|row| row * LANES + warp::lane());
        digits.map(move |digit| (digit, self.own().nearest(digit)))
    }

    /// The digit that the warp has counted most often.
    #[inline(always)]
    pub(crate) fn most_frequent(self) -> u32 {
        let own = self.counts().map(|(digit, count)| count * RADIX + digit).fold(0, u32::max);
        warp::all_reduce(own, 0, u32::max) % RADIX
    }

    /// Whether the warp has counted any digit but `excepted` more than `limit` times.
    #[inline(always)]
    pub(crate) fn has_frequent(self, limit: u32, excepted: u32) -> bool {
        let is_frequent = |(digit, count)| (digit != excepted) & (count > limit);
        warp::ballot(self.counts().fold(false, |any, count| any | is_frequent(count))) != 0
    }

    /// Turns the counts into places. Thread `d` calls `counted` with the number of digit `d` as early as can be, and then
    /// `placed` with its bucket. Both take in any padding.
    #[inline(always)]
    pub(crate) fn scan(self, counted: impl FnOnce(u32), placed: impl FnOnce(Bucket)) {
        thread::barrier();
        let (digit, mut len) = (thread::index(), 0);
        // Four warps at a time, in a loop that is not unrolled: the callers have no registers for more.
        let fours = || strided(digit, math::opaque(self.counters.len()), 4 * RADIX);
        let load = |at: u32| [0, 1, 2, 3].map(|warp| self.counters.nearest(at + warp * RADIX));
        if digit < RADIX {
            len = fours().map(|at| load(at).into_iter().sum::<u32>()).sum();
            counted(len);
        }
        let start = self.sum.exclusive(len);
        if digit < RADIX {
            placed(Bucket { start, len });
            let mut next = start;
            for at in fours() {
                for (warp, count) in load(at).iter().enumerate() {
                    self.counters.set(at + warp as u32 * RADIX, next);
                    next += count;
                }
            }
        }
        thread::barrier();
    }

    /// The place of each lane's next item. Those with the same digit keep their order. A lane that has run out of items
    /// passes the highest digit, and gets a place past the tile's end.
    #[inline(always)]
    pub(crate) fn rank(self, digit: u32) -> u32 {
        let (peers, lane) = (warp::peers(digit), warp::lane());
        let place = self.own().nearest(digit) + (peers & ((1 << lane) - 1)).count_ones();
        warp::sync();
        if peers & (!1 << lane) == 0 {
            self.own().set(digit, place + 1);
        }
        warp::sync();
        place
    }

    /// The same in a fraction of the instructions, but only the items with the `orderly` digit are sure to keep their order.
    /// The others wait for each other where they share a digit, and go in the order in which they win an atomic. Every lane
    /// must have an item.
    #[inline(always)]
    pub(crate) fn mixing(self, orderly: u32) -> impl FnMut(u32) -> u32 {
        let (mut next, unused) = (self.own().nearest(orderly), self.unused());
        move |digit| {
            let peers = warp::ballot(digit == orderly);
            let place = next + (peers & ((1 << warp::lane()) - 1)).count_ones();
            next += peers.count_ones();
            let counter = if digit == orderly { unused } else { self.address(digit) };
            // SAFETY: the warp has a counter for each digit, and each lane has an unused one.
            let drawn = unsafe { atomic::shared_fetch_increment(counter) };
            if digit == orderly { place } else { drawn }
        }
    }
}
