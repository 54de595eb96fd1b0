//! Division by a number that the host knows.

/// Divides with two multiplications.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Divider {
    /// At least 1.
    pub divisor: u64,
    /// The greatest `u64` over that.
    pub reciprocal: u64,
}

impl Divider {
    /// The one for a `divisor`, which must not be 0.
    pub const fn new(divisor: u64) -> Self {
        Self { divisor, reciprocal: u64::MAX / divisor }
    }

    /// The quotient and the remainder.
    #[inline(always)]
    pub(crate) fn divide(self, dividend: u64) -> (u64, u64) {
        // The estimate is at most one short.
        let quotient = dividend.carrying_mul(self.reciprocal, 0).1;
        let rest = dividend - quotient * self.divisor;
        if rest < self.divisor { (quotient, rest) } else { (quotient + 1, rest - self.divisor) }
    }

    /// The same where both numbers have 32 bits.
    #[inline(always)]
    pub(crate) fn divide_narrow(self, dividend: u32) -> (u32, u32) {
        let (quotient, divisor) =
            (dividend.carrying_mul((self.reciprocal >> 32) as u32, 0).1, self.divisor as u32);
        let rest = dividend - quotient * divisor;
        if rest < divisor { (quotient, rest) } else { (quotient + 1, rest - divisor) }
    }
}
