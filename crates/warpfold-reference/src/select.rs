//! Select and partition.

use rayon::prelude::*;

/// The items that pass `keep`, in order.
pub fn select_if<T: Copy + Send + Sync>(items: &[T], keep: impl Fn(T) -> bool + Sync) -> Vec<T> {
    flagged_if(items, items, keep)
}

/// The items whose flag passes `keep`, in order.
pub fn flagged_if<T: Copy + Send + Sync, F: Copy + Sync>(
    items: &[T],
    flags: &[F],
    keep: impl Fn(F) -> bool + Sync,
) -> Vec<T> {
    items.par_iter().zip(flags).filter(|&(_, &flag)| keep(flag)).map(|(&item, _)| item).collect()
}

/// The indices of the items that pass `keep`.
pub fn indices<T: Copy + Sync>(items: &[T], keep: impl Fn(T) -> bool + Sync) -> Vec<u64> {
    (0..items.len())
        .into_par_iter()
        .filter(|&index| keep(items[index]))
        .map(|index| index as u64)
        .collect()
}

/// The items whose flag passes `keep`, then the others in reverse; and how many passed.
pub fn partition<T: Copy + Send + Sync, F: Copy + Sync>(
    items: &[T],
    flags: &[F],
    keep: impl Fn(F) -> bool + Sync,
) -> (Vec<T>, usize) {
    let mut parts = flagged_if(items, flags, &keep);
    let selected = parts.len();
    parts.par_extend(flagged_if(items, flags, |flag| !keep(flag)).into_par_iter().rev());
    (parts, selected)
}

/// The items that pass `first`, the others that pass `second`, and the rest.
pub fn three_way<T: Copy + Send + Sync>(
    items: &[T],
    first: impl Fn(T) -> bool + Sync,
    second: impl Fn(T) -> bool + Sync,
) -> [Vec<T>; 3] {
    [0, 1, 2].map(|part| {
        select_if(items, |item| {
            part == if first(item) {
                0
            } else if second(item) {
                1
            } else {
                2
            }
        })
    })
}

/// The first key of each run of equal keys, and its value.
pub fn unique_by_key<K, V>(keys: &[K], values: &[V]) -> (Vec<K>, Vec<V>)
where
    K: Copy + PartialEq + Send + Sync,
    V: Copy + Send + Sync,
{
    let firsts = (0..keys.len())
        .into_par_iter()
        .filter(|&index| index == 0 || keys[index] != keys[index - 1]);
    firsts.map(|index| (keys[index], values[index])).unzip()
}
