//! The built-in kernels that find keys by their rank.

use super::{key, word};
use crate::image::ImageOf;
use crate::number::Number;
use crate::top_k::{Join, Nth, Search, Take};

family!($ "top_k", "table-top_k");

/// The image that finds the first few.
pub const fn search<K: Number, const ROWS: bool>() -> ImageOf<Search<K, ROWS>> {
    let images = match ROWS {
        true => images!("row_top_k", K in keys => Search<K, true>),
        false => images!("segmented_top_k", K in keys => Search<K, false>),
    };
    // SAFETY: the order says at run time what the bits of an integer mean, or those of a float.
    unsafe { images[key::<K>()].serving() }
}

/// The image that joins its lists.
pub const fn join<K: Number>() -> ImageOf<Join<K>> {
    // SAFETY: the keys are only moved.
    unsafe { images!("join", K in words => Join<K>)[word::<K>()].serving() }
}

/// The image that takes them from an argsort.
pub const fn take<K: Number>() -> ImageOf<Take<K>> {
    // SAFETY: the keys are only moved.
    unsafe { images!("take", K in words => Take<K>)[word::<K>()].serving() }
}

/// The image that finds those at given ranks.
pub const fn nth<K: Number>() -> ImageOf<Nth<K>> {
    // SAFETY: the order says at run time what the bits mean.
    unsafe { images!("nth", K in words => Nth<K>)[word::<K>()].serving() }
}
