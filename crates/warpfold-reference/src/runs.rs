//! Runs of equal keys.

use rayon::prelude::*;
use std::ops::Range;

/// The places of each run.
pub fn runs<K: PartialEq + Sync>(keys: &[K]) -> Vec<Range<usize>> {
    let is_edge =
        |&index: &usize| index == 0 || index == keys.len() || keys[index] != keys[index - 1];
    crate::between(&(0..=keys.len()).into_par_iter().filter(is_edge).collect::<Vec<_>>())
}

/// Each value, as often as its length says.
pub fn repeat<T: Copy + Send + Sync>(values: &[T], lengths: &[usize]) -> Vec<T> {
    values
        .par_iter()
        .zip(lengths)
        .flat_map_iter(|(&value, &len)| std::iter::repeat_n(value, len))
        .collect()
}
