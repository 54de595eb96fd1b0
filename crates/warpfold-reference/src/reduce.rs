//! Reductions.

use crate::{Exact, Value};
use rayon::prelude::*;
use std::cmp::Ordering;

/// A sum, with what is needed to judge another one that was rounded differently.
#[derive(Clone, Copy, Debug)]
pub enum Sum {
    /// The exact sum of integers.
    Int(i128),
    /// A sum of floats in `f64`, the sum of their magnitudes, and their number.
    Float(f64, f64, usize),
}

impl Sum {
    /// Whether `got` is this sum in its own type. Integers wrap. A float may be off by 64 roundings
    /// of the magnitudes' sum, and by one more of an `f64` for each 2,048 items, as a thread adds
    /// its share in turn. If partial sums can overflow, the order decides and any result will do.
    pub fn matches<S: Value>(self, got: S) -> bool {
        match (self, got.exact()) {
            (Self::Int(sum), Exact::Int(got)) => {
                (sum - got).trailing_zeros() as usize >= 8 * size_of::<S>()
            }
            (Self::Float(sum, magnitude, len), Exact::Float(got)) => {
                let (epsilon, max) = if size_of::<S>() == 4 {
                    (f32::EPSILON.into(), f32::MAX.into())
                } else {
                    (f64::EPSILON, f64::MAX)
                };
                if magnitude > max / 2.0 {
                    true
                } else if sum.is_finite() {
                    (sum - got).abs()
                        <= (64.0 * epsilon + (len / 2048) as f64 * f64::EPSILON) * magnitude
                } else {
                    sum == got || sum.is_nan() && got.is_nan()
                }
            }
            _ => false,
        }
    }
}

/// The sum of `items`. Floats are added pairwise.
pub fn sum<T: Value>(items: &[T], zero: T) -> Sum {
    let of = |item: T| match item.exact() {
        Exact::Int(value) => Sum::Int(value),
        Exact::Float(value) => {
            Sum::Float(value, if value.is_finite() { value.abs() } else { 0.0 }, 1)
        }
    };
    let add = |left, right| match (left, right) {
        (Sum::Int(a), Sum::Int(b)) => Sum::Int(a + b),
        (Sum::Float(a, a_size, m), Sum::Float(b, b_size, n)) => {
            Sum::Float(a + b, a_size + b_size, m + n)
        }
        _ => unreachable!("the items are of one type"),
    };
    let (left, right) = items.split_at(items.len() / 2);
    match items.len() {
        0..=32 => items.iter().map(|&item| of(item)).fold(of(zero), add),
        33..=65_536 => add(sum(left, zero), sum(right, zero)),
        _ => {
            let (left, right) = rayon::join(|| sum(left, zero), || sum(right, zero));
            add(left, right)
        }
    }
}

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
