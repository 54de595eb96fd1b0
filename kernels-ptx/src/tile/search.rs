//! Binary search by one thread.

use core::ops::{Add, Shr, Sub};

/// The first index below `len` that is not `before` the point, or `len`. Whatever `before` answers, it is asked only about
/// indices below `len`.
#[inline(always)]
pub(crate) fn partition_point<N>(len: N, before: impl Fn(N) -> bool) -> N
where
    N: Copy + PartialOrd + From<u8> + Add<Output = N> + Sub<Output = N> + Shr<u32, Output = N>,
{
    let (mut low, mut left, one) = (N::from(0), len, N::from(1));
    if left < one {
        return low;
    }
    // The point is from `low` to `low + left`.
    while left > one {
        let half = left >> 1;
        low = if before(low + half - one) { low + half } else { low };
        left = left - half;
    }
    if before(low) { low + one } else { low }
}
