//! Which items a select keeps.

use crate::memory::Span;
use crate::ops::{Equality, Key, Predicate};
use crate::warp::{Batch, Frame, Mask, Shape};
use bytemuck::Pod;

/// Picks items by their keys.
pub trait Rule<K: Pod>: Copy {
    /// How many steps of registers it needs beyond a plain select.
    const WEIGHT: u32 = 0;

    /// Which of this lane's `keys`, loaded from `frame` of `input`, to keep.
    fn keep<S: Shape>(&self, keys: &Batch<K, S>, frame: &Frame<S>, input: Span<K>) -> Mask;
}

/// Keeps the keys that pass a predicate.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Passes<P>(pub P);

impl<K: Pod, P: Predicate<K>> Rule<K> for Passes<P> {
    #[inline(always)]
    fn keep<S: Shape>(&self, keys: &Batch<K, S>, _: &Frame<S>, _: Span<K>) -> Mask {
        let mut keep = Mask::default();
        for row in 0..S::ROWS {
            for (i, &key) in keys.run(row).iter().enumerate() {
                keep[row as usize] |= u32::from(self.0.test(key)) << i;
            }
        }
        keep
    }
}

/// Keeps the first of each run of equal keys.
///
/// In place, the key before a tile may be overwritten while the tile reads it. That happens only if
/// every key up to it is kept, so it is overwritten with itself.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct FirstOfRun(Equality);

impl FirstOfRun {
    /// The rule for keys of type `K`.
    pub fn of<K: Key>() -> Self {
        Self(K::__equality())
    }
}

impl<K: Key> Rule<K> for FirstOfRun {
    const WEIGHT: u32 = 1;

    #[inline(always)]
    fn keep<S: Shape>(&self, keys: &Batch<K, S>, frame: &Frame<S>, input: Span<K>) -> Mask {
        let mut keep = Mask::default();
        for row in 0..S::ROWS {
            let mut previous = frame.item_before(row, keys, input);
            for (i, &key) in keys.run(row).iter().enumerate() {
                keep[row as usize] |= u32::from(!previous.__same(key, self.0)) << i;
                previous = key;
            }
        }
        keep[0] |= frame.first_of_input();
        keep
    }
}
