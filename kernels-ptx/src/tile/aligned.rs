//! A source as aligned vectors between two ragged ends, for kernels that only read.

use super::{Items, Kept, MOST_VECTORS, Shape, ShapeOf, Source, Vector};
use crate::arch::warp::{LANES, lane};
use bytemuck::Pod;

/// A source cut into a head, whole vectors and a tail. Head and tail are each shorter than a vector.
pub(crate) struct Aligned<I> {
    pub(crate) head: I,
    body: I,
    pub(crate) tail: I,
}

/// One warp tile of an [`Aligned`] body. The last one may hold fewer vectors than it has room for.
pub(crate) struct Loaded<T: Pod> {
    items: Items<T, ShapeOf<T>>,
    kept: [Kept; MOST_VECTORS],
    first: u64,
    len: u32,
}

impl<I: Source> Aligned<I> {
    pub(crate) const VECTORS: u32 = ShapeOf::<I::Item>::VECTORS;
    pub(crate) const WARP_TILE_ITEMS: u64 = ShapeOf::<I::Item>::ITEMS as u64;
    const WIDTH: u32 = ShapeOf::<I::Item>::WIDTH;

    pub(crate) fn new(source: I) -> Self {
        let head = source.part(0, source.items_to_alignment(Self::WIDTH).into());
        let rest = source.part(head.items(), u64::MAX);
        let whole = rest.items() - rest.items() % u64::from(Self::WIDTH);
        Self { head, body: rest.part(0, whole), tail: rest.part(whole, u64::MAX) }
    }

    pub(crate) fn warp_tiles(&self) -> u64 {
        self.body.items().div_ceil(Self::WARP_TILE_ITEMS)
    }

    /// The whole vectors.
    pub(crate) fn vectors(&self) -> u64 {
        self.body.items() / u64::from(Self::WIDTH)
    }

    /// One of those.
    #[inline(always)]
    pub(crate) fn vector(&self, index: u64) -> Vector<I::Item, ShapeOf<I::Item>> {
        assert!(I::ALIGNS && index < self.vectors());
        let mut vector = Vector::from_fn(|_| bytemuck::Zeroable::zeroed());
        // SAFETY: the body is whole, aligned vectors.
        unsafe { self.body.read_vector(index * u64::from(Self::WIDTH), 0, &mut vector) };
        vector
    }

    /// The index in the source where the tail begins.
    pub(crate) fn tail_start(&self) -> u64 {
        self.head.items() + self.body.items()
    }

    /// One item of the head or the tail for each of some lanes.
    pub(crate) fn ragged_item(&self) -> Option<(I::Item, Kept)> {
        let end = if lane() < LANES / 2 { self.head } else { self.tail };
        end.get_kept((lane() % (LANES / 2)).into())
    }

    /// Loads warp tile `index`, if there is one.
    #[inline(always)]
    pub(crate) fn load(&self, index: u64) -> Option<Loaded<I::Item>> {
        let part = self.body.part(index * Self::WARP_TILE_ITEMS, Self::WARP_TILE_ITEMS);
        let last = (part.items() as u32).checked_sub(Self::WIDTH)?;
        Some(self.read(index, part, last))
    }

    /// The same for one that must exist.
    #[inline(always)]
    pub(crate) fn load_existing(&self, index: u64) -> Loaded<I::Item> {
        let part = self.body.part(index * Self::WARP_TILE_ITEMS, Self::WARP_TILE_ITEMS);
        self.read(index, part, (part.items() as u32).strict_sub(Self::WIDTH))
    }

    /// Reads the `part` of the body that is warp tile `index`, and whose `last` vector begins there.
    #[inline(always)]
    fn read(&self, index: u64, part: I, last: u32) -> Loaded<I::Item> {
        // Places past the end repeat the last vector, so that no load waits behind a branch.
        let start = |v| ShapeOf::<I::Item>::vector_start(v).min(last);
        let (items, kept) = if I::ALIGNS || part.is_aligned(0, Self::WIDTH) {
            // SAFETY: the body is whole, aligned vectors, and no offset passes the last.
            unsafe { Items::read_vectors(&part, 0, start) }
        } else {
            let (mut items, mut kept) = (Items::zeroed(), [Kept::ALL; _]);
            for v in 0..Self::VECTORS {
                // SAFETY: no vector passes the last.
                kept[v as usize] =
                    items.set_kept(v, |i| unsafe { part.read_kept(0, start(v) + i) });
            }
            (items, kept)
        };
        Loaded {
            items,
            kept,
            first: self.head.items() + index * Self::WARP_TILE_ITEMS,
            len: part.items() as u32,
        }
    }
}

impl<T: Pod> Loaded<T> {
    pub(crate) fn kept(&self, v: u32) -> Kept {
        self.kept[v as usize]
    }

    /// Calls `f` with this lane's vector `v`, if there is one, and the index of its first item in the source.
    #[inline(always)]
    pub(crate) fn with_vector<R>(&self, v: u32, f: impl FnOnce(&[T], u64) -> R) -> Option<R> {
        let place = ShapeOf::<T>::vector_start(v);
        (place < self.len).then(|| f(&self.items.vector(v), self.first + u64::from(place)))
    }
}
