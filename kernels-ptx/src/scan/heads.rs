//! Where a scan starts afresh.

use crate::block;
use crate::grid::Tile;
use crate::memory::Span;
use crate::ops::{Equality, Key};
use crate::segments::Marks;
use crate::tile::{Counted, Flags, Shape, Source, WarpTile};

/// Cuts a scan's input into runs.
pub trait Heads: Copy + 'static {
    /// Whether any item but the first can be a head.
    const HAS_KEYS: bool = true;
    /// Whether any item can be outside all runs.
    const HAS_OUTSIDE: bool = false;
    /// The size of key that the shape is to suit.
    const SHAPE_BYTES: usize;
    /// The most bytes that are read for an item.
    const KEY_BYTES: usize;

    /// The same, cut short by any count on the device.
    fn resolve(&self) -> Self;

    /// Whether there is such a count.
    fn has_count(&self) -> bool;

    /// The most items that it covers.
    fn items(&self) -> u64;

    /// Calls `Tile::prefetch` on what it reads.
    fn prefetch(&self, tile: &Tile);

    /// Flags the first item of each run, and the items that are outside all runs. The flags of gaps mean nothing.
    fn flags<S: Shape>(&self, tile: &WarpTile<S>) -> [Flags; 2];
}

/// The whole input is one run.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct OneRun;

impl Heads for OneRun {
    const HAS_KEYS: bool = false;
    const SHAPE_BYTES: usize = 0;
    const KEY_BYTES: usize = 0;

    fn resolve(&self) -> Self {
        Self
    }

    fn has_count(&self) -> bool {
        false
    }

    fn items(&self) -> u64 {
        u64::MAX
    }

    fn prefetch(&self, _: &Tile) {}

    fn flags<S: Shape>(&self, tile: &WarpTile<S>) -> [Flags; 2] {
        [tile.first_of_input(), Flags::NONE]
    }
}

/// Runs of equal keys from the source `K`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Runs<K> {
    keys: Counted<K>,
    equality: Equality,
    key_bytes: u32,
}

impl<K: Source<Item: Key>> Runs<K> {
    /// The runs of `keys`.
    pub fn of(keys: Counted<K>) -> Self {
        Self { keys, equality: K::Item::__equality(), key_bytes: size_of::<K::Item>() as u32 }
    }
}

impl<K: Source<Item: Key>> Heads for Runs<K> {
    /// All keys that could be numbers get the same shape, so that [`RunsOfNumbers`] can stand in for them.
    const SHAPE_BYTES: usize = if size_of::<K::Item>() <= 8 { 4 } else { size_of::<K::Item>() };
    const KEY_BYTES: usize = size_of::<K::Item>();

    fn resolve(&self) -> Self {
        Self { keys: Counted::whole(self.keys.resolve()), ..*self }
    }

    fn has_count(&self) -> bool {
        self.keys.has_count()
    }

    fn items(&self) -> u64 {
        self.keys.source.items()
    }

    fn prefetch(&self, tile: &Tile) {
        tile.prefetch(&self.keys.source);
    }

    #[inline(always)]
    fn flags<S: Shape>(&self, tile: &WarpTile<S>) -> [Flags; 2] {
        let keys = block::load(&self.keys.source, tile);
        [
            block::head_flags(&self.keys.source, tile, &keys, |a, b| a.__same(b, self.equality)),
            Flags::NONE,
        ]
    }
}

/// Stands in for the [`Runs`] of an array of any number type, whose size it looks up at run time. That saves three
/// in four of the built-in kernels by key. It is never made, only read from the parameter of those.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct RunsOfNumbers(Runs<Span<u8>>);

impl RunsOfNumbers {
    /// The runs that it stands for, whose keys have the size of `K`.
    fn typed<K: Key>(&self) -> Runs<Span<K>> {
        let Runs { keys, equality, key_bytes } = self.0;
        assert!(key_bytes as usize == size_of::<K>());
        // SAFETY: the span was made for numbers of this size, and its length counts those.
        let keys = unsafe { Span::new(keys.source.address(), keys.source.len()) };
        Runs { keys: Counted::whole(keys), equality, key_bytes }
    }
}

macro_rules! by_size {
    ($runs:ident.$($call:tt)*) => {
        match $runs.0.key_bytes {
            4 => $runs.typed::<u32>().$($call)*,
            8 => $runs.typed::<u64>().$($call)*,
            2 => $runs.typed::<u16>().$($call)*,
            _ => $runs.typed::<u8>().$($call)*,
        }
    };
}

impl Heads for RunsOfNumbers {
    const SHAPE_BYTES: usize = Runs::<Span<u8>>::SHAPE_BYTES;
    const KEY_BYTES: usize = size_of::<u64>();

    fn resolve(&self) -> Self {
        Self(self.0.resolve())
    }

    fn has_count(&self) -> bool {
        self.0.has_count()
    }

    fn items(&self) -> u64 {
        self.0.items()
    }

    fn prefetch(&self, tile: &Tile) {
        by_size!(self.prefetch(tile))
    }

    #[inline(always)]
    fn flags<S: Shape>(&self, tile: &WarpTile<S>) -> [Flags; 2] {
        by_size!(self.flags(tile))
    }
}

impl Heads for Marks {
    const HAS_OUTSIDE: bool = true;
    /// A word of marks for each lane covers no larger warp tile.
    const SHAPE_BYTES: usize = 4;
    const KEY_BYTES: usize = 0;

    fn resolve(&self) -> Self {
        *self
    }

    fn has_count(&self) -> bool {
        false
    }

    fn items(&self) -> u64 {
        u64::MAX
    }

    fn prefetch(&self, tile: &Tile) {
        let (first, len) = tile.prefetched();
        self.words_of(first, len).prefetch();
    }

    #[inline(always)]
    fn flags<S: Shape>(&self, tile: &WarpTile<S>) -> [Flags; 2] {
        Marks::flags(self, tile)
    }
}
