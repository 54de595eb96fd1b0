//! Which items a select keeps.

use crate::block;
use crate::ops::{Equality, Key, Predicate};
use crate::tile::{Flags, Items, Shape, Source, WarpTile};
use bytemuck::Pod;

/// Picks items by their keys.
pub trait Rule<K: Pod>: Copy + 'static {
    /// Whether it reads the key before its warp tile.
    const READS_NEIGHBOUR: bool = false;

    /// Which of `keys`, loaded from `tile` of `source`, to keep.
    fn keep<S: Shape>(
        &self,
        source: &impl Source<Item = K>,
        tile: &WarpTile<S>,
        keys: &Items<K, S>,
    ) -> Flags;
}

/// Keeps the keys that pass a predicate.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Passes<P>(pub P);

impl<K: Pod, P: Predicate<K>> Rule<K> for Passes<P> {
    #[inline(always)]
    fn keep<S: Shape>(
        &self,
        _: &impl Source<Item = K>,
        _: &WarpTile<S>,
        keys: &Items<K, S>,
    ) -> Flags {
        keys.flag(|key| self.0.test(key))
    }
}

/// Keeps the first of each run of equal keys.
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
    const READS_NEIGHBOUR: bool = true;

    #[inline(always)]
    fn keep<S: Shape>(
        &self,
        source: &impl Source<Item = K>,
        tile: &WarpTile<S>,
        keys: &Items<K, S>,
    ) -> Flags {
        block::head_flags(source, tile, keys, |a, b| a.__same(b, self.0))
    }
}
