//! Bins between given edges, by binary search.

use super::Binner;
use crate::memory::Span;
use crate::number::{Number, WordOf};
use crate::ops::Order;

/// Searches the ranks at which bins begin.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Search<T: Number> {
    /// The rank of the first value of each bin, never falling. There is at least one, and it is 0.
    pub starts: Span<WordOf<T>>,
    /// The values that are counted, rising.
    pub order: Order<T>,
}

impl<T: Number> Binner for Search<T> {
    type Sample = T;

    fn slots(&self) -> u32 {
        self.starts.len as u32
    }

    fn slot(&self, sample: T) -> Option<u32> {
        let rank = self.order.rising_rank(sample);
        // The number of steps is the same for every sample, so the lanes stay together.
        let (mut bin, mut candidates) = (0, self.slots());
        while candidates > 1 {
            let middle = bin + candidates / 2;
            // SAFETY: `bin + candidates` never exceeds the length.
            if unsafe { self.starts.start.add(middle.into()).read() } <= rank {
                bin = middle;
            }
            candidates -= candidates / 2;
        }
        (rank <= self.order.last).then_some(bin)
    }
}
