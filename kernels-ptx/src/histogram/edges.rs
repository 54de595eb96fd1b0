//! Bins between given edges, by binary search.
//!
//! Each block copies the top of the search to shared memory, as a tree in breadth-first order. There the nodes of a
//! level are neighbours, so lanes seldom meet in a bank. The last steps among very many edges go to global memory.

use super::Binner;
use crate::arch::thread;
use crate::memory::{Shared, Span, strided};
use crate::number::{Number, Word, WordOf};
use crate::ops::Order;
use crate::tile::Source;

/// Searches the ordered bits at which bins begin.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Search<T: Number> {
    starts: Span<WordOf<T>>,
    order: Order<T>,
    /// The steps of a search that the tree takes, and those that follow.
    levels: u32,
    last_steps: u32,
}

impl<T: Number> Search<T> {
    const NODE_WORDS: u32 = size_of::<WordOf<T>>() as u32 / 4;

    /// Counts the values of `order`, which is rising. `starts` has the ordered bits of the first value of each bin, never
    /// falling. There is at least one, and the first is 0.
    pub fn new(starts: Span<WordOf<T>>, order: Order<T>) -> Self {
        Self { starts, order, levels: 0, last_steps: starts.len().next_power_of_two().ilog2() }
    }

    /// The search takes the number of bins for a power of two, whose extra ones begin where the last does.
    fn start(&self, bin: u32) -> WordOf<T> {
        self.starts.nearest(bin.into())
    }

    /// Step `step` counted from the last, for a sample that is known to reach `bin`.
    fn step(&self, step: u32, bin: u32, bits: WordOf<T>) -> u32 {
        let middle = bin + (1 << step);
        if self.start(middle) <= bits { middle } else { bin }
    }

    fn finish(&self, bin: u32, bits: WordOf<T>) -> Option<u32> {
        (bits <= self.order.last).then_some(bin.min(self.slots() - 1))
    }
}

// SAFETY: `finish` clamps the bin.
unsafe impl<T: Number> Binner for Search<T> {
    type Sample = T;
    /// Each slice would repeat the search.
    const MOST_SLICES: u32 = 1;
    const HAS_INDEX: bool = true;

    fn slots(&self) -> u32 {
        self.starts.len() as u32
    }

    fn slot(&self, sample: T) -> Option<u32> {
        let (bits, steps) = (self.order.rising_bits(sample), self.levels + self.last_steps);
        self.finish((0..steps).rev().fold(0, |bin, step| self.step(step, bin, bits)), bits)
    }

    fn with_index(self, most_words: u32) -> Self {
        let steps = self.levels + self.last_steps;
        let levels = (most_words / Self::NODE_WORDS).max(1).ilog2().min(steps);
        Self { levels, last_steps: steps - levels, ..self }
    }

    fn index_words(&self) -> u32 {
        Self::NODE_WORDS << self.levels
    }

    /// The root is node 1, and the children of node `n` are `2n` and `2n + 1`.
    fn build_index(&self, index: Shared<u32>) {
        for node in strided(thread::index() + 1, 1 << self.levels, thread::block_size()) {
            let level = node.ilog2();
            let bin =
                (2 * (node - (1 << level)) + 1) << (self.levels - 1 - level + self.last_steps);
            index.cast().set(node, self.start(bin));
        }
    }

    /// The searches go in step, so that their loads overlap.
    #[inline(always)]
    fn each_slot(
        &self,
        index: Shared<u32>,
        len: usize,
        sample: impl Fn(usize) -> T,
        mut count: impl FnMut(Option<u32>),
    ) {
        assert!(self.index_words() <= index.len());
        let (tree, mut bits, mut found) =
            (index.start().cast::<WordOf<T>>(), [Word::ZERO; 8], [1; 8]);
        (0..len).for_each(|i| bits[i] = self.order.rising_bits(sample(i)));
        for _ in 0..self.levels {
            for i in 0..len {
                // SAFETY: a node above the last level is below `2^levels`.
                found[i] =
                    2 * found[i] + u32::from(unsafe { tree.add(found[i]).read() } <= bits[i]);
            }
        }
        (0..len).for_each(|i| found[i] = (found[i] - (1 << self.levels)) << self.last_steps);
        for step in (0..self.last_steps).rev() {
            (0..len).for_each(|i| found[i] = self.step(step, found[i], bits[i]));
        }
        (0..len).for_each(|i| count(self.finish(found[i], bits[i])));
    }
}
