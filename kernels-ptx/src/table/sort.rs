//! The built-in kernels of the radix sort. They move values of any type.

use super::key;
use crate::image::ImageOf;
use crate::number::Number;
use crate::sort::{Count, Expand, Finish, Gather, Passes};

family!($ "sort", "table-sort");

/// The image that counts digits.
pub const fn count<K: Number>() -> ImageOf<Count<K>> {
    // SAFETY: the order says at run time what the bits of an integer mean, or those of a float.
    unsafe { images!("count", K in keys => Count<K>)[key::<K>()].serving() }
}

/// The image that makes the passes.
pub const fn passes<K: Number, const PAIRS: bool>() -> ImageOf<Passes<K, PAIRS>> {
    let images = match PAIRS {
        true => images!("passes_pairs", K in keys => Passes<K, true>),
        false => images!("passes_keys", K in keys => Passes<K, false>),
    };
    // SAFETY: as for `count`.
    unsafe { images[key::<K>()].serving() }
}

/// The image that finishes.
pub const fn finish<K: Number>() -> ImageOf<Finish<K>> {
    // SAFETY: as for `count`.
    unsafe { images!("finish", K in keys => Finish<K>)[key::<K>()].serving() }
}

/// The image that writes counted keys, if they are integers of one or two bytes.
pub const fn expand<K: Number>() -> Option<ImageOf<Expand<K>>> {
    match key::<K>() {
        // SAFETY: as for `count`.
        at @ ..2 => Some(unsafe { images!("expand", K in [u8, u16] => Expand<K>)[at].serving() }),
        _ => None,
    }
}

/// The image that moves items by their indices.
// SAFETY: it is that kernel's own.
pub const GATHER: ImageOf<Gather> = unsafe { images!("gather" => Gather).serving() };
