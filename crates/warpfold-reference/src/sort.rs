//! Sort, merge and search, by any `less`.

use crate::Value;
use rayon::prelude::*;
use std::cmp::Ordering;

/// The order of numbers, in which the zeros are equal and so are all NaNs.
#[derive(Clone, Copy, Debug)]
pub struct NumberOrder {
    /// Whether the greatest comes first.
    pub is_descending: bool,
    /// Whether the NaNs come first rather than last.
    pub nan_first: bool,
}

impl NumberOrder {
    /// Whether `left` comes before `right`.
    pub fn less<T: Value>(self, left: T, right: T) -> bool {
        match (left.is_nan(), right.is_nan()) {
            (false, false) if self.is_descending => left > right,
            (false, false) => left < right,
            (left, right) => left != right && left == self.nan_first,
        }
    }
}

/// The indices of `keys` in their stable order.
pub fn argsort<K: Copy + Sync>(keys: &[K], less: impl Fn(K, K) -> bool + Sync) -> Vec<usize> {
    let mut indices: Vec<_> = (0..keys.len()).into_par_iter().collect();
    indices.par_sort_by(|&a, &b| match (less(keys[a], keys[b]), less(keys[b], keys[a])) {
        (true, _) => Ordering::Less,
        (_, true) => Ordering::Greater,
        _ => Ordering::Equal,
    });
    indices
}

/// The first `k` of those indices, and then all ones for each that is missing.
pub fn top_k<K: Copy + Sync>(
    keys: &[K],
    k: usize,
    less: impl Fn(K, K) -> bool + Sync,
) -> Vec<usize> {
    argsort(keys, less).into_iter().chain(std::iter::repeat(usize::MAX)).take(k).collect()
}

/// The items at `indices`.
pub fn gather<T: Copy + Send + Sync>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.par_iter().map(|&index| items[index]).collect()
}

/// The `keys` in their stable order.
pub fn sort<K: Copy + Send + Sync>(keys: &[K], less: impl Fn(K, K) -> bool + Sync) -> Vec<K> {
    gather(keys, &argsort(keys, less))
}

/// The order of the merge of two sorted inputs, as indices into the two in a row.
pub fn merge<K: Copy + Sync>(
    first: &[K],
    second: &[K],
    less: impl Fn(K, K) -> bool + Sync,
) -> Vec<usize> {
    argsort(&[first, second].concat(), less)
}

/// For each needle, how many of the `sorted` keys are `before` it.
pub fn bounds<K: Copy + Sync>(
    sorted: &[K],
    needles: &[K],
    before: impl Fn(K, K) -> bool + Sync,
) -> Vec<usize> {
    needles.par_iter().map(|&needle| sorted.partition_point(|&key| before(key, needle))).collect()
}

/// The index of the first item that passes.
pub fn find_if<T: Copy + Sync>(items: &[T], keep: impl Fn(T) -> bool + Sync) -> Option<usize> {
    items.par_iter().position_first(|&item| keep(item))
}
