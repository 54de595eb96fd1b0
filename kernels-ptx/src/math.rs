//! Float functions for kernel files, where `std` is missing and methods such as `x.sqrt()` with it.
//!
//! Each takes `f32` or `f64`, uses the GPU's own instructions, and gives the same bits there as on the host, but for
//! which NaN. `core` has `abs`, `min`, `max`, `clamp`, `copysign` and `recip`, and the `libm` crate has the rest.
//!
//! ```
//! # use warpfold_kernels as warpfold;
//! use warpfold::math::{mul_add, sqrt};
//!
//! let (x, y) = (3.0_f32, 4.0);
//! assert_eq!(sqrt(mul_add(x, x, y * y)), 5.0);
//! ```

use crate::arch::float::Instructions;

/// `f32` or `f64`. This trait is sealed.
pub trait Float: sealed::Series {}

impl Float for f32 {}
impl Float for f64 {}

/// The square root, correctly rounded.
#[inline]
pub fn sqrt<F: Float>(x: F) -> F {
    x.__sqrt()
}

/// `a * b + c` with one rounding. The operators are never fused like this on their own.
#[inline]
pub fn mul_add<F: Float>(a: F, b: F, c: F) -> F {
    a.__mul_add(b, c)
}

/// The greatest whole number that is not above `x`.
#[inline]
pub fn floor<F: Float>(x: F) -> F {
    x.__floor()
}

/// The least whole number that is not below `x`.
#[inline]
pub fn ceil<F: Float>(x: F) -> F {
    x.__ceil()
}

/// `x` without its fraction.
#[inline]
pub fn trunc<F: Float>(x: F) -> F {
    x.__trunc()
}

/// The nearest whole number. A tie goes away from zero.
#[inline]
pub fn round<F: Float>(x: F) -> F {
    x.__round()
}

/// The nearest whole number. A tie goes to the even one.
#[inline]
pub fn round_ties_even<F: Float>(x: F) -> F {
    x.__round_ties_even()
}

/// `e^x`, within 1 unit in the last place of `std`'s.
#[inline]
pub fn exp<F: Float>(x: F) -> F {
    x.__exp()
}

/// The natural logarithm, within 1 unit in the last place of `std`'s.
#[inline]
pub fn ln<F: Float>(x: F) -> F {
    x.__ln()
}

mod sealed {
    /// What is built from the instructions, the same way on both sides.
    pub trait Series: super::Instructions {
        fn __round(self) -> Self;
        fn __exp(self) -> Self;
        fn __ln(self) -> Self;
    }
}

/// `$ln_2_rest` is what the type's `LN_2` lacks of the true value.
macro_rules! series {
    ($float:ident, $bits:ty, $ln_2_rest:expr, exp: $exp_terms:expr, ln: $ln_terms:expr) => {
        impl sealed::Series for $float {
            #[inline]
            fn __round(self) -> Self {
                // Adding a whole half would carry the value just below it up to 1.
                trunc(self + <$float>::next_down(0.5).copysign(self))
            }

            /// `e^x = 2^k * e^r`, where `r` is within `ln(2) / 2` of zero.
            #[inline]
            fn __exp(self) -> Self {
                use core::$float::consts::{LN_2, LOG2_E};
                const INVERSE_FACTORIALS: [$float; $exp_terms] = {
                    let (mut terms, mut factorial, mut n) = ([1.0; $exp_terms], 1.0_f64, 1);
                    while n < $exp_terms {
                        factorial *= n as f64;
                        (terms[n], n) = ((1.0 / factorial) as $float, n + 1);
                    }
                    terms
                };
                // Beyond this the result is 0 or infinite, and half of `k` is still an exponent.
                let x = self.clamp(-Self::MAX_EXP as Self, Self::MAX_EXP as Self);
                let k = round_ties_even(x * LOG2_E);
                let r = mul_add(-k, $ln_2_rest, mul_add(-k, LN_2, x));
                let sum =
                    INVERSE_FACTORIALS.into_iter().rev().reduce(|sum, term| mul_add(sum, r, term));
                let power_of_two = |k: i32| {
                    Self::from_bits(
                        ((k + Self::MAX_EXP - 1) as $bits) << (Self::MANTISSA_DIGITS - 1),
                    )
                };
                sum.unwrap_or(1.0)
                    * power_of_two(k as i32 / 2)
                    * power_of_two(k as i32 - k as i32 / 2)
            }

            /// `x = 2^k * (1 + f)`, where `1 + f` is within a factor of √2 of 1. With `s = f / (2 + f)`, the logarithm of
            /// that is `2s + 2s^3/3 + 2s^5/5 + ...`, and `2s = f - f*s`.
            #[inline]
            fn __ln(self) -> Self {
                use core::$float::consts::{FRAC_1_SQRT_2, LN_2};
                const FRACTION: u32 = <$float>::MANTISSA_DIGITS - 1;
                if !(self > 0.0 && self.is_finite()) {
                    return if self == 0.0 {
                        Self::NEG_INFINITY
                    } else if self < 0.0 {
                        Self::NAN
                    } else {
                        self
                    };
                }
                let (x, scaled) = if self.is_normal() {
                    (self, 0)
                } else {
                    (self / Self::EPSILON, FRACTION as i32)
                };
                let k = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> FRACTION;
                let f = Self::from_bits(x.to_bits().wrapping_sub((k << FRACTION).cast_unsigned()))
                    - 1.0;
                let (k, s) = ((k as i32 - scaled) as Self, f / (2.0 + f));
                let terms = (1..=$ln_terms).rev().map(|n| 2.0 / (2 * n + 1) as Self);
                let rest = terms.reduce(|sum, term| mul_add(sum, s * s, term)).unwrap_or(0.0);
                mul_add(k, LN_2, f + mul_add(s, mul_add(s * s, rest, -f), k * $ln_2_rest))
            }
        }
    };
}

series!(f32, u32, -1.904_654_2e-9, exp: 8, ln: 4);
series!(f64, u64, 2.319_046_813_846_299_6e-17, exp: 14, ln: 10);
