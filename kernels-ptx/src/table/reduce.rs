//! The built-in reductions.

use super::{addend, word};
use crate::image::{Image, ImageOf};
use crate::kinds::{CountIf, Reduce};
use crate::number::{Number, SumOf};
use crate::ops::{Extreme, Is, Plus};
use crate::reduce::{self, First, FirstAndLast, FirstIndex, Fold};
use crate::tile::Hole;

family!($ "reduce", "table-reduce");

const COUNT_IF: [Image; 4] = images!("count_if", T in words => CountIf<T, Is<T>>);
const PLUS: [Image; 6] = images!("reduce_plus", T in addends => Reduce<T, Plus>);
const EXTREME: [Image; 4] = images!("reduce_extreme", T in words => Reduce<T, Extreme<T>>);

built_in! {
    impl<T: Number> CountIf<T> for Is<T> = COUNT_IF[word::<T>()];
    impl<T: SumOf<T>> Reduce<T> for Plus = PLUS[addend::<T>()];
    impl<T: Number> Reduce<T> for Extreme<T> = EXTREME[word::<T>()];
}

/// Folds an array with `F`.
pub type Folding<F> = reduce::Reduce<Hole<<F as Fold>::Item>, F>;

/// Sums an array of `T` into an `S`.
pub type Sum<T, S> = Folding<reduce::Sum<T, S>>;

/// The image of [`Sum`].
pub const fn sum<T: Number, S: SumOf<T>>() -> ImageOf<Sum<T, S>> {
    // SAFETY: integers of one size wrap the same way, and every other sum has an image of its own.
    unsafe { sum_image!("sum", Sum, T, S).serving() }
}

/// The image that finds the minimum or maximum.
pub const fn first<T: Number>() -> ImageOf<Folding<First<T>>> {
    // SAFETY: the order says at run time what the bits mean.
    unsafe { images!("extreme", T in words => Folding<First<T>>)[word::<T>()].serving() }
}

/// The image that finds the minimum and the maximum.
pub const fn first_and_last<T: Number>() -> ImageOf<Folding<FirstAndLast<T>>> {
    // SAFETY: the order says at run time what the bits mean.
    unsafe { images!("min_max", T in words => Folding<FirstAndLast<T>>)[word::<T>()].serving() }
}

/// The image that finds the index of the minimum or maximum.
pub const fn first_index<T: Number>() -> ImageOf<Folding<FirstIndex<T>>> {
    // SAFETY: the order says at run time what the bits mean.
    unsafe { images!("arg_extreme", T in words => Folding<FirstIndex<T>>)[word::<T>()].serving() }
}
