//! The best few of a stream of any length.
//!
//! Candidates that are within a bound go to a buffer. The first bound is an estimate from the first tile. When the buffer fills, it
//! is pruned to the best, which tightens the bound. What did not fit is then loaded again, so no input can overflow it.

use super::{Best, Candidate};
use crate::arch::thread;
use crate::number::Word;

/// What one thread enters at a time.
pub(crate) struct Entry<W, const N: usize, Index> {
    /// Ordered bits, which are all ones where the mask has none `present`.
    pub(crate) bits: [W; N],
    pub(crate) present: u32,
    /// Gives the index of each.
    pub(crate) index: Index,
    /// None of those is below this.
    pub(crate) lowest: u64,
}

/// One search for the best. All threads hold the same.
pub(crate) struct Contest<W> {
    best: Best<W>,
    wanted: u32,
    /// All that it has left out is worse than this, and at least the wanted ones are not.
    pub(crate) bound: Candidate<W>,
    round: u32,
}

impl<W: Word> Contest<W> {
    /// Begins to look for so many of the best, which are at least one and fewer than the buffer holds, within a `bound`.
    #[inline(always)]
    pub(crate) fn new(best: Best<W>, wanted: u32, bound: Candidate<W>) -> Self {
        best.clear();
        Self { best, wanted, bound, round: 0 }
    }

    /// Enters what each thread will `load`. The last call gives the `room` for the outcome, which is at least the number wanted. The
    /// buffer then has no more than that, and the best are among them.
    #[inline(always)]
    pub(crate) fn enter<const N: usize, Index: Fn(usize) -> u64>(
        &mut self,
        room: Option<u32>,
        load: impl Fn() -> Entry<W, N, Index>,
    ) {
        let (best, wanted, mut waiting) = (self.best, self.wanted, u32::MAX);
        // A bound that is tightened early spares most threads all but the first test.
        let limit = best.capacity().min(wanted + wanted.max(thread::block_size()));
        loop {
            thread::keep_rolled();
            self.round += 1;
            if waiting != 0 {
                let Entry { bits, present, index, lowest } = load();
                // All threads come here in the first round, as the estimate's barriers need.
                if self.round == 1 {
                    self.tighten(Candidate {
                        bits: best.estimate(&bits, present, wanted),
                        index: u64::MAX,
                    });
                }
                // Ties with the bound cannot win if they all come after it.
                let (ties_lose, bound) = (lowest > self.bound.index, self.bound.bits);
                let worst = bound.minus(W::truncate(ties_lose.into()));
                waiting &= if (1..N).fold(bits[0], |least, i| least.min(bits[i])) <= worst
                    && worst <= bound
                {
                    present
                } else {
                    0
                };
                if waiting != 0 {
                    waiting &= (0..N).fold(0, |mask, i| mask | u32::from(bits[i] <= worst) << i);
                    let mut slot = best.claim_slots(waiting.count_ones(), (self.round, limit));
                    (0..N).for_each(|i| {
                        if (waiting >> i & 1 != 0) & (slot < best.capacity()) {
                            best.set(slot, Candidate { bits: bits[i], index: index(i) });
                            (waiting, slot) = (waiting ^ 1 << i, slot + 1);
                        }
                    });
                }
            }
            thread::barrier();
            if !room.map_or_else(|| best.is_full(self.round), |room| best.claimed() > room) {
                return;
            }
            let claimed = best.claimed();
            self.tighten(best.prune(claimed.min(best.capacity()), wanted));
            if claimed <= best.capacity() {
                return;
            }
        }
    }

    #[inline(always)]
    fn tighten(&mut self, bound: Candidate<W>) {
        self.bound = if bound.beats(self.bound) { bound } else { self.bound };
    }
}
