//! Sums, and which results count as one.

use crate::{Exact, Value};
use rayon::prelude::*;
use std::ops::Add;

/// Brings any sum of doubles back into their range.
const SHRINK: f64 = 1.0 / (1_u128 << 64) as f64;

/// A sum, with what is needed to judge another one that was rounded differently.
#[derive(Clone, Copy, Debug)]
pub enum Sum {
    /// The exact sum of integers.
    Int(i128),
    /// A sum of floats.
    Float(FloatSum),
}

/// See [`Sum`].
#[derive(Clone, Copy, Debug)]
pub struct FloatSum {
    /// Of the finite items; and of those times [`SHRINK`], for when that overflows.
    finite: [Finite; 2],
    /// Of the other items: 0, an infinity or NaN.
    others: f64,
    len: usize,
}

#[derive(Clone, Copy, Debug)]
struct Finite {
    /// The sum as the nearest double and the rest.
    sum: (f64, f64),
    /// The magnitudes of the positive items, and of the negative ones.
    sides: [f64; 2],
}

impl Add for Finite {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (a, b) = (self.sum.0, other.sum.0);
        let lost = if a.abs() >= b.abs() { (a - (a + b)) + b } else { (b - (a + b)) + a };
        Self {
            sum: (a + b, lost + self.sum.1 + other.sum.1),
            sides: [self.sides[0] + other.sides[0], self.sides[1] + other.sides[1]],
        }
    }
}

impl FloatSum {
    fn matches(self, got: f64, (tolerance, max): (f64, f64)) -> bool {
        let overflows = !(self.finite[0].sides[0] + self.finite[0].sides[1]).is_finite();
        let (Finite { sum, sides }, scale) =
            if overflows { (self.finite[1], SHRINK) } else { (self.finite[0], 1.0) };
        let slack = tolerance * (sides[0] + sides[1]);
        // In some order the items of one sign come first, and may then overflow on their own.
        let reaches =
            |side: usize, infinity| self.others == infinity || sides[side] + slack >= max * scale;
        let (up, down) = (reaches(0, f64::INFINITY), reaches(1, f64::NEG_INFINITY));
        match got {
            _ if got.is_nan() => self.others.is_nan() || up && down,
            f64::INFINITY => up && self.others >= 0.0,
            f64::NEG_INFINITY => down && self.others <= 0.0,
            _ => self.others == 0.0 && (sum.0 - got * scale + sum.1).abs() <= slack,
        }
    }
}

impl Sum {
    /// The sum of one item.
    pub fn of(item: impl Value) -> Self {
        match item.exact() {
            Exact::Int(value) => Self::Int(value),
            Exact::Float(value) => {
                let (finite, others) = if value.is_finite() { (value, 0.0) } else { (0.0, value) };
                let of = |x: f64| Finite { sum: (x, 0.0), sides: [x.max(0.0), (-x).max(0.0)] };
                Self::Float(FloatSum { finite: [of(finite), of(finite * SHRINK)], others, len: 1 })
            }
        }
    }

    /// Whether `got` is this sum in its own type. Integers wrap.
    ///
    /// An `f32` may be off by 2e-6 of the sum of the magnitudes. An `f64` may be off by 64 roundings of that, and by
    /// one more for each 2,048 items, as a thread adds its share in turn. A result may be infinite or NaN only if
    /// some order of adding gives that.
    pub fn matches<S: Value>(self, got: S) -> bool {
        match (self, got.exact()) {
            (Self::Int(sum), Exact::Int(got)) => {
                (sum - got).trailing_zeros() as usize >= 8 * size_of::<S>()
            }
            (Self::Float(sum), Exact::Float(got)) if size_of::<S>() == 4 => {
                sum.matches(got, (2e-6, f32::MAX.into()))
            }
            (Self::Float(sum), Exact::Float(got)) => {
                sum.matches(got, ((64 + sum.len / 2048) as f64 * f64::EPSILON, f64::MAX))
            }
            _ => false,
        }
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a + b),
            (Self::Float(a), Self::Float(b)) => Self::Float(FloatSum {
                finite: [a.finite[0] + b.finite[0], a.finite[1] + b.finite[1]],
                others: a.others + b.others,
                len: a.len + b.len,
            }),
            _ => panic!("integers and floats are not added to each other"),
        }
    }
}

/// The sum of `items`.
pub fn sum<T: Value>(items: &[T], zero: T) -> Sum {
    items.par_iter().map(|&item| Sum::of(item)).reduce(|| Sum::of(zero), Add::add)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of the candidates match.
    fn accepted<T: Value>(items: &[T], zero: T, candidates: &[T]) -> Vec<usize> {
        (0..candidates.len()).filter(|&index| sum(items, zero).matches(candidates[index])).collect()
    }

    #[test]
    fn large_sums_are_still_judged() {
        const MAX: f32 = f32::MAX;
        let candidates = [0.0, 1e38, 2e38, MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        assert_eq!(accepted(&[1e38, 1e38], 0.0, &candidates), [2]);
        assert_eq!(accepted(&[2e38, -1e38], 0.0, &candidates), [1]);
        assert_eq!(accepted(&[2e38, 2e38, -2e38], 0.0, &candidates), [2, 4]);
        assert_eq!(accepted(&[MAX, MAX, -MAX, -MAX], 0.0, &candidates), [0, 4, 5, 6]);
        assert_eq!(accepted(&[f32::INFINITY, -1e38], 0.0, &candidates), [4]);
        assert_eq!(accepted(&[f32::INFINITY, -MAX, -MAX], 0.0, &candidates), [4, 6]);
        assert_eq!(accepted(&[f32::NAN, MAX, MAX], 0.0, &candidates), [6]);

        let candidates = [0.0, 1e308, 1.1e308, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        assert_eq!(accepted(&[1e308, 1e308, -1e308], 0.0, &candidates), [1, 3]);
    }

    #[test]
    fn the_tolerance_follows_the_magnitudes() {
        assert_eq!(accepted(&[1e6_f32, -1e6], 0.0, &[3.9, -3.9, 4.1]), [0, 1]);
        assert_eq!(accepted(&[5e-324, 5e-324], 0.0, &[5e-324, 1e-323]), [1]);
        assert_eq!(accepted(&[200_u8, 100], 0, &[44, 45, 255]), [0]);
    }
}
