//! The built-in reductions of segments. Each has a second kernel for rows.

use super::{addend, word};
use crate::image::{Image, ImageOf};
use crate::number::{Number, SumOf};
use crate::ops::{Extreme, Is, Plus, Unchanged};
use crate::reduce::{self, Count, Custom, First, FirstAndLast, FirstIndex, Fold, Sum};
use crate::segments::Measure;
use crate::tile::Hole;

family!($ "segmented", "table-segmented");

/// Folds each segment of an array with `F`.
pub type Folding<F> = reduce::SegmentedReduce<Hole<<F as Fold>::Item>, F>;

/// Folds each row.
pub type RowFolding<F> = reduce::RowReduce<Hole<<F as Fold>::Item>, F>;

/// The images of both.
pub type Both<F> = (ImageOf<Folding<F>>, ImageOf<RowFolding<F>>);

/// Those of a `$fold` for each of the `$types`.
macro_rules! both {
    ($name:literal, $types:ident => $fold:ty) => {
        [images!(concat!("segmented_", $name), T in $types => Folding<$fold>), images!(concat!("row_", $name), T in $types => RowFolding<$fold>)]
    };
}

const COUNT_IF: [[Image; 4]; 2] = both!("count_if", words => Count<T, Is<T>>);
const PLUS: [[Image; 6]; 2] = both!("reduce_plus", addends => Custom<T, Unchanged, Plus>);
const EXTREME: [[Image; 4]; 2] = both!("reduce_extreme", words => Custom<T, Unchanged, Extreme<T>>);

built_in! {
    impl<T: Number> SegmentedCountIf<T> for Is<T> = COUNT_IF[0][word::<T>()], COUNT_IF[1][word::<T>()];
    impl<T: SumOf<T>> SegmentedReduce<T> for Plus = PLUS[0][addend::<T>()], PLUS[1][addend::<T>()];
    impl<T: Number> SegmentedReduce<T> for Extreme<T> = EXTREME[0][word::<T>()], EXTREME[1][word::<T>()];
}

/// The image of [`Measure`].
// SAFETY: it is that kernel's own.
pub const MEASURE: ImageOf<Measure> = unsafe { images!("measure" => Measure).serving() };

/// The images that sum items `T` into an `S`.
pub const fn sum<T: Number, S: SumOf<T>>() -> Both<Sum<T, S>> {
    type OfSegments<T, S> = Folding<Sum<T, S>>;
    type OfRows<T, S> = RowFolding<Sum<T, S>>;
    // SAFETY: integers of one size wrap the same way, and every other sum has an image of its own.
    unsafe {
        (
            sum_image!("segmented_sum", OfSegments, T, S).serving(),
            sum_image!("row_sum", OfRows, T, S).serving(),
        )
    }
}

/// Those among the `images` of an extreme that serve `F`.
///
/// # Safety
///
/// They must be those of that fold for each of the `words`. The order says at run time what the bits mean.
const unsafe fn by_size<F: Fold>(images: [[Image; 4]; 2]) -> Both<F> {
    // SAFETY: the caller's promise.
    unsafe { (images[0][word::<F::Item>()].serving(), images[1][word::<F::Item>()].serving()) }
}

/// The images that find the minimum or maximum.
pub const fn first<K: Number>() -> Both<First<K>> {
    // SAFETY: they are that fold's.
    unsafe { by_size(both!("extreme", words => First<T>)) }
}

/// The images that find the minimum and the maximum.
pub const fn first_and_last<K: Number>() -> Both<FirstAndLast<K>> {
    // SAFETY: they are that fold's.
    unsafe { by_size(both!("min_max", words => FirstAndLast<T>)) }
}

/// The images that find the index of the minimum or maximum.
pub const fn first_index<K: Number>() -> Both<FirstIndex<K>> {
    // SAFETY: they are that fold's.
    unsafe { by_size(both!("arg_extreme", words => FirstIndex<T>)) }
}
