//! Segments, as the ranges of indices that they stand for.

use rayon::prelude::*;
use std::ops::Range;

/// The whole rows of `width` items among `len`, which begin `stride` apart.
pub fn rows(len: usize, width: usize, stride: usize) -> Vec<Range<usize>> {
    (0..len)
        .step_by(stride)
        .map(|begin| begin..begin + width)
        .filter(|row| row.end <= len)
        .collect()
}

/// The segments from each of the `offsets` to the next.
pub fn between(offsets: &[usize]) -> Vec<Range<usize>> {
    offsets.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// What `f` makes of each of the `segments` of `items`.
pub fn each_segment<T: Sync, R: Send>(
    items: &[T],
    segments: &[Range<usize>],
    f: impl Fn(&[T]) -> R + Sync,
) -> Vec<R> {
    segments.par_iter().map(|segment| f(&items[segment.clone()])).collect()
}
