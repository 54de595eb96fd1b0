//! The built-in kernels that find keys by their rank.

use super::{key, word};
use crate::image::ImageOf;
use crate::number::Number;
use crate::top_k::{Nth, Take, TopK};

family!($ "top_k", "table-top_k");

/// The image that finds the first few.
pub const fn top_k<K: Number>() -> ImageOf<TopK<K>> {
    // SAFETY: the order says at run time what the bits of an integer mean, or those of a float.
    unsafe { images!("top_k", K in keys => TopK<K>)[key::<K>()].serving() }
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
