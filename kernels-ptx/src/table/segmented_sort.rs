//! The built-in sorts of segments, and searches in them.

use super::key;
use crate::image::ImageOf;
use crate::kinds::SegmentedSearch;
use crate::merge::LongSort;
use crate::number::Number;
use crate::ops::KeyOrder;
use crate::segments::ShortSort;

family!($ "segmented_sort", "table-segmented_sort");

built_in! {
    impl<T: Number> SegmentedSearch<T> for KeyOrder<T> =
        images!("segmented_bound", K in keys => SegmentedSearch<K, KeyOrder<K>>)[key::<T>()];
}

/// The image that sorts short segments.
pub const fn short<K: Number>() -> ImageOf<ShortSort<K>> {
    // SAFETY: the order says at run time what the bits of an integer mean, or those of a float.
    unsafe { images!("short_sort", K in keys => ShortSort<K>)[key::<K>()].serving() }
}

/// The image that sorts long ones.
pub const fn long<K: Number, const PAIRS: bool>() -> ImageOf<LongSort<K, PAIRS>> {
    let images = match PAIRS {
        true => images!("long_sort_pairs", K in keys => LongSort<K, true>),
        false => images!("long_sort_keys", K in keys => LongSort<K, false>),
    };
    // SAFETY: as for `short`.
    unsafe { images[key::<K>()].serving() }
}
