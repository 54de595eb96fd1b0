//! Which lanes hold the same value.

use super::ballot;
use crate::arch::math;

/// A bit for each lane whose `byte` is this one's. The `match` instruction takes longer the more values there are.
#[inline(always)]
pub(crate) fn peers(byte: u32) -> u32 {
    // ptxas does not know that this is -1. So it inverts by multiplying, in a pipe that has nothing else to do.
    let minus_one = ballot(true);
    let others = |bit: u32| {
        // LLVM would shift the bit down first.
        let is_set = math::opaque(byte & (1 << bit)) != 0;
        let lanes = ballot(is_set);
        let inverted = math::opaque(lanes.wrapping_mul(minus_one).wrapping_add(minus_one));
        if is_set { inverted } else { lanes }
    };
    let low = math::or(math::or(others(0), others(1), others(2)), others(3), others(4));
    !(math::or(low, others(5), others(6)) | others(7))
}
