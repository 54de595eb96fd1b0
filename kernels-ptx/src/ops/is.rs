//! The built-in predicates.

use super::{Order, Predicate};
use crate::number::{Number, Word, WordOf};
use core::fmt;
use core::ops::Bound::{self, Excluded, Included, Unbounded};
use core::ops::RangeBounds;

/// A built-in predicate on numbers, with the results of Rust's own comparisons: NaN is neither less
/// than, greater than nor equal to anything, and the two zeros are equal.
///
/// All of them are one type and one kernel, so a plan takes a different one on every run.
#[derive(Clone, Copy)]
#[must_use]
#[repr(C)]
pub struct Is<T: Number> {
    interval: Order<T>,
    /// Not zero if the values outside the interval are the ones to keep.
    negated: WordOf<T>,
}

// SAFETY: five words of one integer type.
unsafe impl<T: Number> bytemuck::Zeroable for Is<T> {}
// SAFETY: five words of one integer type.
unsafe impl<T: Number> bytemuck::Pod for Is<T> {}

impl<T: Number> Is<T> {
    /// `x < threshold`.
    pub fn less_than(threshold: T) -> Self {
        Self::inside(..threshold)
    }

    /// `x <= threshold`.
    pub fn at_most(threshold: T) -> Self {
        Self::inside(..=threshold)
    }

    /// `x > threshold`.
    pub fn greater_than(threshold: T) -> Self {
        Self::inside((Excluded(threshold), Unbounded))
    }

    /// `x >= threshold`.
    pub fn at_least(threshold: T) -> Self {
        Self::inside(threshold..)
    }

    /// `x == value`.
    pub fn equal_to(value: T) -> Self {
        Self::inside(value..=value)
    }

    /// `x != value`, which holds for NaN.
    pub fn not_equal_to(value: T) -> Self {
        !Self::equal_to(value)
    }

    /// `range.contains(&x)`.
    pub fn inside(range: impl RangeBounds<T>) -> Self {
        let order = Order::<T>::rising();
        let everything = Self::within(order.between(WordOf::<T>::ZERO, !WordOf::<T>::ZERO));
        match (range.start_bound(), range.end_bound()) {
            (Unbounded, Unbounded) => everything,
            (start, end) => match Self::ends(&order, start.cloned(), end.cloned()) {
                Some((first, last)) => Self::within(order.between(first, last)),
                None => !everything,
            },
        }
    }

    /// `!range.contains(&x)`, which holds for NaN.
    pub fn outside(range: impl RangeBounds<T>) -> Self {
        !Self::inside(range)
    }

    /// `x.is_nan()`. No integer is.
    pub fn nan() -> Self {
        !Self::within(Order::rising())
    }

    /// `x.is_finite()`. Every integer is.
    pub fn finite() -> Self {
        Self::within(Order::rising().finite())
    }

    fn within(interval: Order<T>) -> Self {
        Self { interval, negated: WordOf::<T>::ZERO }
    }

    /// The first and last ordered bits between two bounds, if any value lies there.
    fn ends(order: &Order<T>, start: Bound<T>, end: Bound<T>) -> Option<(WordOf<T>, WordOf<T>)> {
        let (zero, one) = (WordOf::<T>::ZERO, WordOf::<T>::ONE);
        let first = match start {
            Unbounded => zero,
            Included(value) => order.bits_equal_to(value)?.0,
            Excluded(value) => {
                order.bits_equal_to(value).filter(|ends| ends.1 != order.last)?.1.plus(one)
            }
        };
        let last = match end {
            Unbounded => order.last,
            Included(value) => order.bits_equal_to(value)?.1,
            Excluded(value) => {
                order.bits_equal_to(value).filter(|ends| ends.0 != zero)?.0.minus(one)
            }
        };
        (first <= last).then_some((first, last))
    }
}

/// Shows the values that are kept.
impl<T: Number> fmt::Debug for Is<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let not = if self.negated == WordOf::<T>::ZERO { "" } else { "!" };
        if self.interval.last == !WordOf::<T>::ZERO {
            return write!(f, "{not}Is::inside(..)");
        }
        let last = self.interval.last;
        write!(
            f,
            "{not}Is::inside({:?})",
            self.interval.value(WordOf::<T>::ZERO)..=self.interval.value(last)
        )
    }
}

/// `!Is::nan()` keeps what `Is::nan()` drops.
impl<T: Number> core::ops::Not for Is<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self { negated: self.negated ^ WordOf::<T>::ONE, ..self }
    }
}

impl<T: Number> Predicate<T> for Is<T> {
    const __TAKES_ANY_BITS: bool = true;

    fn test(&self, item: T) -> bool {
        (self.interval.rising_bits(item) <= self.interval.last)
            != (self.negated != WordOf::<T>::ZERO)
    }
}
