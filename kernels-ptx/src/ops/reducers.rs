//! The built-in operators.

use super::recoded::Recoding;
use super::{Order, Reducer};
use crate::number::{Bits, Encoding, Number, SumOf};
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;

/// Addition, as a [`Reducer`]. Integers wrap.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Plus;

// SAFETY: it has no bytes.
unsafe impl Zeroable for Plus {}
// SAFETY: it has no bytes.
unsafe impl Pod for Plus {}

/// What kernels know of [`Plus`] beyond any other operator. Users cannot name it, so theirs cannot claim it.
#[derive(Clone, Copy, Debug)]
pub struct Addition<T> {
    /// Can stand in for a missing item.
    pub(crate) zero: T,
    /// Whether a long chain of it needs `f64`.
    pub is_f32: bool,
}

impl<T: SumOf<T>> Reducer<T> for Plus {
    const COMMUTATIVE: bool = true;
    const __ADDITION: Option<Addition<T>> = PlusOf::<T>::__ADDITION;

    fn combine(&self, left: T, right: T) -> T {
        left.__add(right)
    }
}

/// [`Plus`] for a type that is only known to be a sum of `T`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PlusOf<T>(pub PhantomData<T>);

// SAFETY: it has no bytes.
unsafe impl<T: Pod> Zeroable for PlusOf<T> {}
// SAFETY: it has no bytes.
unsafe impl<T: Pod> Pod for PlusOf<T> {}

impl<T: Pod, S: SumOf<T>> Reducer<S> for PlusOf<T> {
    const COMMUTATIVE: bool = true;
    const __ADDITION: Option<Addition<S>> =
        Some(Addition { zero: S::__ZERO, is_f32: matches!(S::ENCODING, Encoding::F32) });

    fn combine(&self, left: S, right: S) -> S {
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
    /// Ordered bits keep their order when they are cut to the size of `T`, and sign-extended again.
    const __RECODING: Option<Recoding<Self, T>> = Some(Recoding {
        encode: |op, value| T::from_word(op.0.ordered_bits(value)),
        decode: |op, code| op.0.any_value(code.to_word()),
        combine: |left, right| T::from_word(left.to_word().min(right.to_word())),
        neutral: T::ALL_ONES,
    });

    fn combine(&self, left: T, right: T) -> T {
        if self.0.ordered_bits(right) < self.0.ordered_bits(left) { right } else { left }
    }
}
