//! The built-in sorts of segments, and searches in them.

use super::key;
use crate::image::ImageOf;
use crate::kinds::SegmentedSearch;
use crate::merge::{ChunkMerge, ChunkSort};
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

/// The image that sorts the chunks of long ones.
pub const fn chunk_sort<K: Number>() -> ImageOf<ChunkSort<K>> {
    // SAFETY: as for `short`.
    unsafe { images!("chunk_sort", K in keys => ChunkSort<K>)[key::<K>()].serving() }
}

/// The image that merges those.
pub const fn chunk_merge<K: Number, const PAIRS: bool>() -> ImageOf<ChunkMerge<K, PAIRS>> {
    let images = match PAIRS {
        true => images!("chunk_merge_pairs", K in keys => ChunkMerge<K, true>),
        false => images!("chunk_merge_keys", K in keys => ChunkMerge<K, false>),
    };
    // SAFETY: as for `short`.
    unsafe { images[key::<K>()].serving() }
}
