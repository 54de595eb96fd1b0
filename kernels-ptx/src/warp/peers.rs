//! Which lanes hold the same value.

use super::ballot;
use crate::arch::math;

/// A bit for each lane whose `byte` is this one's. The `match` instruction takes longer the more values there are.
#[inline(always)]
pub(crate) fn peers(byte: u32) -> u32 {
    // ptxas does not know that this is -1. So it inverts by multiplying, in a pipe that has nothing else to do.
    let (minus_one, mut others) = (ballot(true), 0);
    for bit in 0..8 {
        // LLVM would shift the bit down first.
        let is_set = math::opaque(byte & (1 << bit)) != 0;
        let lanes = ballot(is_set);
        let inverted = math::opaque(lanes.wrapping_mul(minus_one).wrapping_add(minus_one));
        others |= if is_set { inverted } else { lanes };
    }
    !others
}
