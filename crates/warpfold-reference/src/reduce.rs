//! Reductions.

use crate::{Exact, Value};
use rayon::prelude::*;
use std::cmp::Ordering;

/// Compares values that are not NaN, with -0.0 below +0.0.
fn compare<T: Value>(a: &T, b: &T) -> Ordering {
    match (a.exact(), b.exact()) {
        (Exact::Float(a), Exact::Float(b)) => a.total_cmp(&b),
        _ => a.partial_cmp(b).expect("integers are ordered"),
    }
}

/// The least item that is not NaN; a NaN if all are.
pub fn min<T: Value>(items: &[T]) -> Option<T> {
    items
        .par_iter()
        .copied()
        .filter(|item| !item.is_nan())
        .min_by(compare)
        .or(items.first().copied())
}

/// The greatest item that is not NaN; a NaN if all are.
pub fn max<T: Value>(items: &[T]) -> Option<T> {
    items
        .par_iter()
        .copied()
        .filter(|item| !item.is_nan())
        .max_by(compare)
        .or(items.first().copied())
}

fn first_equal<T: Value>(items: &[T], value: Option<T>) -> Option<(usize, T)> {
    items.par_iter().position_first(|&item| Some(item) == value).map(|index| (index, items[index]))
}

/// The first item that equals the minimum, and its index.
pub fn arg_min<T: Value>(items: &[T]) -> Option<(usize, T)> {
    first_equal(items, min(items))
}

/// The first item that equals the maximum, and its index.
pub fn arg_max<T: Value>(items: &[T]) -> Option<(usize, T)> {
    first_equal(items, max(items))
}

/// How many items pass `keep`.
pub fn count_if<T: Copy + Sync>(items: &[T], keep: impl Fn(T) -> bool + Sync) -> usize {
    items.par_iter().filter(|&&item| keep(item)).count()
}

/// `initial`, then the mapped items, combined in order.
pub fn reduce<T: Copy + Sync, A: Copy + Send>(
    items: &[T],
    map: impl Fn(T) -> A + Sync,
    combine: impl Fn(A, A) -> A + Sync,
    initial: A,
) -> A {
    items
        .par_iter()
        .map(|&item| map(item))
        .reduce_with(&combine)
        .map_or(initial, |total| combine(initial, total))
}

/// The first key of each run of equal keys, and its values combined in order.
pub fn reduce_by_key<K, V>(
    keys: &[K],
    values: &[V],
    combine: impl Fn(V, V) -> V + Sync,
) -> (Vec<K>, Vec<V>)
where
    K: Copy + PartialEq + Send + Sync,
    V: Copy + Send + Sync,
{
    let total = |run: &[K], start: usize| {
        values[start + 1..start + run.len()].iter().fold(values[start], |a, &b| combine(a, b))
    };
    let start = |run: &[K]| keys.element_offset(&run[0]).expect("a run lies in the keys");
    keys.par_chunk_by(|a, b| a == b).map(|run| (run[0], total(run, start(run)))).unzip()
}
