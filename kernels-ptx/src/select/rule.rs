//! Which items a select keeps.

use crate::block;
use crate::ops::{Equality, Key, Predicate};
use crate::tile::{Flags, Items, Shape, Source, WarpTile};
use crate::warp::{self, LANES};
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

    /// The same where a filter has dropped all but these `rows`. The flags of the others mean nothing.
    #[inline(always)]
    fn keep_among<S: Shape>(
        &self,
        (source, tile): (&impl Source<Item = K>, &WarpTile<S>),
        keys: &Items<K, S>,
        _rows: Flags,
    ) -> Flags {
        self.keep(source, tile, keys)
    }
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

    #[inline(always)]
    fn keep_among<S: Shape>(
        &self,
        (source, tile): (&impl Source<Item = K>, &WarpTile<S>),
        keys: &Items<K, S>,
        rows: Flags,
    ) -> Flags {
        if P::__TAKES_ANY_BITS {
            return self.keep(source, tile, keys);
        }
        keys.flag_among(rows, |key| self.0.test(key))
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

/// Keeps two keys for each run of two or more: its second, and the first after it.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct RunEdges(pub FirstOfRun);

impl<K: Key> Rule<K> for RunEdges {
    const READS_NEIGHBOUR: bool = true;

    /// Those are the heads that follow no head, and the other keys that follow one.
    #[inline(always)]
    fn keep<S: Shape>(
        &self,
        source: &impl Source<Item = K>,
        tile: &WarpTile<S>,
        keys: &Items<K, S>,
    ) -> Flags {
        let before = [2, 1].map(|back| source.get(tile.origin().wrapping_sub(back)));
        let mut carried =
            u32::from(!before[0].zip(before[1]).is_some_and(|(a, b)| a.__same(b, self.0.0)));
        let (heads, first) = (self.0.keep(source, tile, keys), tile.first_of_input());
        Flags::from_vectors::<S>(|v| {
            let lasts = warp::ballot(heads.get(v, S::WIDTH - 1));
            let follow_heads = heads.vector(v) << 1 | (lasts << 1 | carried) >> warp::lane() & 1;
            carried = lasts >> (LANES - 1);
            heads.vector(v) ^ (follow_heads | first.vector(v))
        })
    }
}
