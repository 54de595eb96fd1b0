//! Spares atomics on one address, which would go one after the other.

use super::{all_reduce, ballot, broadcast, lane};
use crate::arch::thread;
use bytemuck::Pod;

/// From so many lanes on, their shuffles take less time than their atomics.
const FEWEST: u32 = 4;

/// Combines the values of lanes that have the same key, as long as the next key is a frequent one. One lane keeps the total, and
/// the others lose their key.
#[inline(always)]
pub(crate) fn combine_frequent<K: Pod + Eq, T: Pod>(
    (mut key, mut value): (Option<K>, T),
    neutral: T,
    combine: impl Fn(T, T) -> T,
) -> Option<(K, T)> {
    let mut left = ballot(key.is_some());
    while left != 0 {
        thread::keep_rolled();
        let first = left.trailing_zeros();
        let is_same = key == Some(broadcast(key.unwrap_or(K::zeroed()), first));
        let same = ballot(is_same);
        if same.count_ones() < FEWEST {
            break;
        }
        let total = all_reduce(if is_same { value } else { neutral }, neutral, &combine);
        if is_same {
            (key, value) = (key.filter(|_| lane() == first), total);
        }
        left &= !same;
    }
    key.zip(Some(value))
}
