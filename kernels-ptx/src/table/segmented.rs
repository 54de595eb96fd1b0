//! The built-in reductions of segments.

use super::{addend, word};
use crate::image::{Image, ImageOf};
use crate::kinds::{SegmentedCountIf, SegmentedReduce};
use crate::memory::Span;
use crate::number::{Number, SumOf};
use crate::ops::{Extreme, Is, Plus};
use crate::reduce::{self, First, FirstAndLast, FirstIndex, Fold};
use crate::segments::Measure;

family!($ "segmented", "table-segmented");

const COUNT_IF: [Image; 4] =
    images!("segmented_count_if", T in words => SegmentedCountIf<T, Is<T>>);
const PLUS: [Image; 6] = images!("segmented_reduce_plus", T in addends => SegmentedReduce<T, Plus>);
const EXTREME: [Image; 4] =
    images!("segmented_reduce_extreme", T in words => SegmentedReduce<T, Extreme<T>>);

built_in! {
    impl<T: Number> SegmentedCountIf<T> for Is<T> = COUNT_IF[word::<T>()];
    impl<T: SumOf<T>> SegmentedReduce<T> for Plus = PLUS[addend::<T>()];
    impl<T: Number> SegmentedReduce<T> for Extreme<T> = EXTREME[word::<T>()];
}

/// The image of [`Measure`].
// SAFETY: it is that kernel's own.
pub const MEASURE: ImageOf<Measure> = unsafe { images!("measure" => Measure).serving() };

/// Folds each segment of an array with `F`.
pub type Folding<F> = reduce::SegmentedReduce<Span<<F as Fold>::Item>, F>;

type Sum<T, S> = Folding<reduce::Sum<T, S>>;

/// The image that sums items `T` into an `S`.
pub const fn sum<T: Number, S: SumOf<T>>() -> ImageOf<Sum<T, S>> {
    // SAFETY: integers of one size wrap the same way, and every other sum has an image of its own.
    unsafe { sum_image!("segmented_sum", Sum, T, S).serving() }
}

/// The image that finds the minimum or maximum.
pub const fn first<T: Number>() -> ImageOf<Folding<First<T>>> {
    // SAFETY: the order says at run time what the bits mean.
    unsafe { images!("segmented_extreme", T in words => Folding<First<T>>)[word::<T>()].serving() }
}

/// The image that finds the minimum and the maximum.
pub const fn first_and_last<T: Number>() -> ImageOf<Folding<FirstAndLast<T>>> {
    // SAFETY: the order says at run time what the bits mean.
    unsafe {
        images!("segmented_min_max", T in words => Folding<FirstAndLast<T>>)[word::<T>()].serving()
    }
}

/// The image that finds the index of the minimum or maximum.
pub const fn first_index<T: Number>() -> ImageOf<Folding<FirstIndex<T>>> {
    // SAFETY: the order says at run time what the bits mean.
    unsafe {
        images!("segmented_arg_extreme", T in words => Folding<FirstIndex<T>>)[word::<T>()]
            .serving()
    }
}
