//! Bins between given edges, by binary search.

use super::Binner;
use crate::memory::Span;
use crate::number::{Number, WordOf};
use crate::ops::Order;
use crate::tile::Source;

/// Searches the ordered bits at which bins begin.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Search<T: Number> {
    /// The ordered bits of the first value of each bin, never falling. There is at least one, and the first is 0.
    pub starts: Span<WordOf<T>>,
    /// The values that are counted, rising.
    pub order: Order<T>,
}

// SAFETY: the search stays below the number of starts.
unsafe impl<T: Number> Binner for Search<T> {
    type Sample = T;

    fn slots(&self) -> u32 {
        self.starts.len() as u32
    }

    fn slot(&self, sample: T) -> Option<u32> {
        let bits = self.order.rising_bits(sample);
        // The number of steps is the same for every sample, so the lanes stay together.
        let (mut bin, mut candidates) = (0, self.slots());
        while candidates > 1 {
            let middle = bin + candidates / 2;
            // SAFETY: `bin + candidates` never exceeds the length.
            if unsafe { self.starts.read(0, middle) } <= bits {
                bin = middle;
            }
            candidates -= candidates / 2;
        }
        (bits <= self.order.last).then_some(bin)
    }
}
