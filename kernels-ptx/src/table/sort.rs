//! The built-in kernels of the radix sort. They move values of any type.

use super::key;
use crate::image::ImageOf;
use crate::number::Number;
use crate::sort::{Enumerate, Expand, Gather, RadixSort};

family!($ "sort", "table-sort");

/// The image that sorts.
pub const fn radix_sort<K: Number, const PAIRS: bool>() -> ImageOf<RadixSort<K, PAIRS>> {
    let images = match PAIRS {
        true => images!("sort_pairs", K in keys => RadixSort<K, true>),
        false => images!("sort_keys", K in keys => RadixSort<K, false>),
    };
    // SAFETY: the order says at run time what the bits of an integer mean, or those of a float.
    unsafe { images[key::<K>()].serving() }
}

/// The image that sorts short inputs.
pub const fn enumerate<K: Number>() -> ImageOf<Enumerate<K>> {
    // SAFETY: as for `radix_sort`.
    unsafe { images!("enumerate", K in keys => Enumerate<K>)[key::<K>()].serving() }
}

/// The image that writes counted keys, if they are integers of one or two bytes.
pub const fn expand<K: Number>() -> Option<ImageOf<Expand<K>>> {
    match key::<K>() {
        // SAFETY: as for `radix_sort`.
        at @ ..2 => Some(unsafe { images!("expand", K in [u8, u16] => Expand<K>)[at].serving() }),
        _ => None,
    }
}

/// The image that moves items by their indices.
// SAFETY: it is that kernel's own.
pub const GATHER: ImageOf<Gather> = unsafe { images!("gather" => Gather).serving() };
