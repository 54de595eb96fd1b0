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

/// The `others`, with what `f` makes of each of the `segments` in that one's places. They must not overlap.
pub fn replace_segments<T: Copy + Send>(
    mut others: Vec<T>,
    segments: &[Range<usize>],
    f: impl Fn(Range<usize>) -> Vec<T> + Sync,
) -> Vec<T> {
    let parts: Vec<_> = segments.par_iter().map(|segment| f(segment.clone())).collect();
    segments
        .iter()
        .zip(parts)
        .for_each(|(segment, part)| others[segment.clone()].copy_from_slice(&part));
    others
}

/// The `segments` of `items` end to end, and their offsets there.
pub fn pack<T: Copy + Send + Sync>(items: &[T], segments: &[Range<usize>]) -> (Vec<T>, Vec<usize>) {
    let ends = segments.iter().scan(0, |end, segment| {
        *end += segment.len();
        Some(*end)
    });
    (
        segments.par_iter().flat_map_iter(|segment| &items[segment.clone()]).copied().collect(),
        [0].into_iter().chain(ends).collect(),
    )
}
