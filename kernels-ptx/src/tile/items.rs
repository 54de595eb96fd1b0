//! The items that a thread holds in registers.

use super::shape::LANE_BYTES;
use super::{Flags, Kept, Shape};
use crate::arch::math;
use bytemuck::{Pod, cast};
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

/// Stable Rust cannot size an array by a [`Shape`]. Every index is a constant once loops are unrolled, so
/// the part in use becomes registers and the rest vanishes. There is room for items of twice the size that
/// the shape was made for.
#[derive(Clone, Copy)]
#[repr(C)]
union Registers<T: Copy> {
    item: T,
    words: [u32; 2 * LANE_BYTES / 4],
}

impl<T: Pod> Registers<T> {
    #[inline(always)]
    fn zeroed() -> Self {
        // SAFETY: both fields are plain data.
        unsafe { core::mem::zeroed() }
    }

    /// Stretch `index` of those that are `len` values of `U` long, where `U` is `T` or `u32`.
    #[inline(always)]
    fn part<U: Pod>(&self, index: u32, len: usize) -> &[U] {
        assert!((index as usize + 1) * len * size_of::<U>() <= size_of::<Self>());
        let start = (&raw const *self).cast::<U>();
        // SAFETY: the union is initialised, aligned for both types, and large enough.
        unsafe { core::slice::from_raw_parts(start.add(index as usize * len), len) }
    }

    #[inline(always)]
    fn part_mut<U: Pod>(&mut self, index: u32, len: usize) -> &mut [U] {
        assert!((index as usize + 1) * len * size_of::<U>() <= size_of::<Self>());
        let start = (&raw mut *self).cast::<U>();
        // SAFETY: as in `part`.
        unsafe { core::slice::from_raw_parts_mut(start.add(index as usize * len), len) }
    }
}

/// One of a lane's vectors, unpacked to work on.
pub(crate) struct Vector<T: Pod, S>(Registers<T>, PhantomData<S>);

impl<T: Pod, S: Shape> Vector<T, S> {
    #[inline(always)]
    pub(crate) fn from_fn(mut item: impl FnMut(u32) -> T) -> Self {
        let mut vector = Self(Registers::zeroed(), PhantomData);
        for i in 0..S::WIDTH {
            vector[i as usize] = item(i);
        }
        vector
    }

    #[inline(always)]
    pub(crate) fn last(&self) -> T {
        self[S::WIDTH as usize - 1]
    }
}

impl<T: Pod, S: Shape> Deref for Vector<T, S> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.0.part(0, S::WIDTH as usize)
    }
}

impl<T: Pod, S: Shape> DerefMut for Vector<T, S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        self.0.part_mut(0, S::WIDTH as usize)
    }
}

/// One lane's part of a warp tile of the shape `S`.
pub struct Items<T: Pod, S>(Registers<T>, PhantomData<S>);

impl<T: Pod, S> Clone for Items<T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Pod, S> Copy for Items<T, S> {}

impl<T: Pod, S: Shape> Items<T, S> {
    /// The words of a vector of narrow items, else 0. Those go in and out as words that the optimiser cannot see
    /// through, or each item would keep a register of its own for as long as it lives.
    const PACKED_WORDS: usize = match S::WIDTH as usize * size_of::<T>() {
        bytes if align_of::<T>() < 4 && bytes.is_multiple_of(4) => bytes / 4,
        _ => 0,
    };

    #[inline(always)]
    pub(crate) fn zeroed() -> Self {
        Self(Registers::zeroed(), PhantomData)
    }

    /// The items whose vector `v` has the item `vector(v)(i)` at `i`. Both are called in order.
    #[inline(always)]
    pub(crate) fn from_fn<F: FnMut(u32) -> T>(mut vector: impl FnMut(u32) -> F) -> Self {
        let mut items = Self::zeroed();
        for v in 0..S::VECTORS {
            items.set_vector(v, &Vector::from_fn(vector(v)));
        }
        items
    }

    #[inline(always)]
    pub(crate) fn vector(&self, v: u32) -> Vector<T, S> {
        let mut registers = Registers::zeroed();
        if Self::PACKED_WORDS == 0 {
            registers.part_mut(0, S::WIDTH as usize).copy_from_slice(self.packed(v));
        }
        for i in 0..Self::PACKED_WORDS {
            registers.part_mut(i as u32, 1)[0] =
                math::opaque(self.0.part(v, Self::PACKED_WORDS)[i]);
        }
        Vector(registers, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn set_vector(&mut self, v: u32, vector: &Vector<T, S>) {
        if Self::PACKED_WORDS == 0 {
            self.packed_mut(v).copy_from_slice(vector);
        }
        for i in 0..Self::PACKED_WORDS {
            let word: u32 = vector.0.part(i as u32, 1)[0];
            self.0.part_mut(v, Self::PACKED_WORDS)[i] = match size_of::<T>() {
                1 => math::pack_bytes(cast(word)),
                2 => math::pack_halves(cast(word)),
                _ => math::opaque(word),
            };
        }
    }

    /// Sets vector `v` item by item, and returns which of those are kept.
    #[inline(always)]
    pub(crate) fn set_kept(&mut self, v: u32, item: impl Fn(u32) -> (T, Kept)) -> Kept {
        let mut kept = Kept::ALL;
        self.set_vector(
            v,
            &Vector::from_fn(|i| {
                let (item, own) = item(i);
                kept = kept.followed_by(i, own);
                item
            }),
        );
        kept
    }

    /// Stretch `index` of those that are `len` items long, whatever the shape.
    #[inline(always)]
    pub(crate) fn stretch(&self, index: u32, len: u32) -> &[T] {
        self.0.part(index, len as usize)
    }

    #[inline(always)]
    pub(crate) fn stretch_mut(&mut self, index: u32, len: u32) -> &mut [T] {
        self.0.part_mut(index, len as usize)
    }

    /// Vector `v` as it lies in registers, for moving it whole.
    #[inline(always)]
    pub(crate) fn packed(&self, v: u32) -> &[T] {
        self.0.part(v, S::WIDTH as usize)
    }

    #[inline(always)]
    pub(crate) fn packed_mut(&mut self, v: u32) -> &mut [T] {
        self.0.part_mut(v, S::WIDTH as usize)
    }

    #[inline(always)]
    pub(crate) fn map<U: Pod>(&self, f: impl Fn(T) -> U) -> Items<U, S> {
        Items::from_fn(|v| {
            let (vector, f) = (self.vector(v), &f);
            move |i| f(vector[i as usize])
        })
    }

    /// Maps each item, given whether it has a flag.
    #[inline(always)]
    pub(crate) fn map_where(&self, flags: Flags, f: impl Fn(T, bool) -> T) -> Self {
        Self::from_fn(|v| {
            let (vector, f) = (self.vector(v), &f);
            move |i| f(vector[i as usize], flags.get(v, i))
        })
    }

    /// Maps the items that have a flag, and keeps the others.
    #[inline(always)]
    pub(crate) fn map_flagged(&self, flags: Flags, f: impl Fn(T) -> T) -> Self {
        self.map_where(flags, |item, is_flagged| if is_flagged { f(item) } else { item })
    }

    /// Flags the items that pass `test`, which sees only those `among` some.
    #[inline(always)]
    pub(crate) fn flag_among(&self, among: Flags, test: impl Fn(T) -> bool) -> Flags {
        Flags::from_vectors::<S>(|v| {
            let vector = self.vector(v);
            let passes = |i| among.get(v, i) && test(vector[i as usize]);
            (0..S::WIDTH).fold(0, |bits, i| bits | u32::from(passes(i)) << i)
        })
    }

    /// Flags the items that pass `test`.
    #[inline(always)]
    pub(crate) fn flag(&self, test: impl Fn(T) -> bool) -> Flags {
        Flags::from_vectors::<S>(|v| {
            let vector = self.vector(v);
            (0..S::WIDTH).fold(0, |bits, i| bits | u32::from(test(vector[i as usize])) << i)
        })
    }
}
