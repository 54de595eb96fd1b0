//! The built-in operators.

use super::{Order, Reducer};
use crate::number::{Number, SumOf};
use bytemuck::{Pod, Zeroable};

/// Addition, as a [`Reducer`]. Integers wrap.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Plus;

// SAFETY: it has no bytes.
unsafe impl Zeroable for Plus {}
// SAFETY: it has no bytes.
unsafe impl Pod for Plus {}

impl<T: SumOf<T>> Reducer<T> for Plus {
    const COMMUTATIVE: bool = true;

    fn combine(&self, left: T, right: T) -> T {
        left.__add(right)
    }
}

/// The least or the greatest, as a [`Reducer`]. NaN loses to any other value, and -0.0 is below +0.0.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Extreme<T: Number>(Order<T>);

// SAFETY: a transparent wrapper of plain data.
unsafe impl<T: Number> Zeroable for Extreme<T> {}
// SAFETY: a transparent wrapper of plain data.
unsafe impl<T: Number> Pod for Extreme<T> {}

impl<T: Number> Extreme<T> {
    /// Keeps the lesser value.
    pub fn min() -> Self {
        Self(Order::rising())
    }

    /// Keeps the greater value.
    pub fn max() -> Self {
        Self(Order::rising().reversed())
    }
}

impl<T: Number> Reducer<T> for Extreme<T> {
    const COMMUTATIVE: bool = true;

    fn combine(&self, left: T, right: T) -> T {
        if self.0.rank(right) < self.0.rank(left) { right } else { left }
    }
}
