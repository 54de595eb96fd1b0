//! What a kernel reads from.

use super::{Items, Kept, MOST_VECTORS, Shape};
use crate::arch::{global, thread};
use crate::memory::{LINE, Span, strided, widest_access};
use bytemuck::Pod;

/// Anything that yields items by their index: an array, or something computed from arrays.
///
/// The unsafe methods take an index as `first + offset`, wrapping, so that the part that varies from load to
/// load has only 32 bits.
pub trait Source: Copy + 'static {
    /// What it yields.
    type Item: Pod;
    /// Whether [`Self::is_aligned`] always holds at [`Self::items_to_alignment`], for the shape of its own items.
    const ALIGNS: bool;

    /// The number of items.
    fn items(&self) -> u64;

    /// As much of `len` items from `first` on as there is.
    fn part(self, first: u64, len: u64) -> Self;

    /// The low bits of the first item's address. They decide where vectors start.
    fn phase(&self) -> u32;

    /// Whether vectors of `width` items can be read from index `first` on.
    fn is_aligned(&self, first: u64, width: u32) -> bool;

    /// Has the block start to bring it all into L2. It must be less than 4 GiB.
    fn prefetch(&self) {
        self.prefetch_among(thread::index, thread::block_size);
    }

    /// The same by so many `threads`, among which this has its `own` index.
    fn prefetch_among(&self, own: impl Fn() -> u32, threads: impl Fn() -> u32);

    /// Starts to bring the line of one item into L2, if there is that item.
    fn prefetch_item(&self, index: u64) {
        self.part(index, 1).prefetch_among(|| 0, || 1);
    }

    /// One item.
    ///
    /// # Safety
    ///
    /// The index must be below [`Self::items`].
    unsafe fn read(&self, first: u64, offset: u32) -> Self::Item;

    /// The same, and whether it is kept.
    ///
    /// # Safety
    ///
    /// As for [`Self::read`].
    #[inline(always)]
    #[track_caller]
    unsafe fn read_kept(&self, first: u64, offset: u32) -> (Self::Item, Kept) {
        // SAFETY: the caller's promise.
        (unsafe { self.read(first, offset) }, Kept::ALL)
    }

    /// Consecutive items.
    ///
    /// # Safety
    ///
    /// Their indices must be below [`Self::items`], and the first aligned for this many.
    unsafe fn read_vector(&self, first: u64, offset: u32, into: &mut [Self::Item]) -> Kept;

    /// Item `index`, if there is one.
    #[track_caller]
    fn get(&self, index: u64) -> Option<Self::Item> {
        // SAFETY: the index was just checked.
        if index < self.items() { Some(unsafe { self.read(index, 0) }) } else { None }
    }

    /// The same, and whether it is kept.
    #[track_caller]
    fn get_kept(&self, index: u64) -> Option<(Self::Item, Kept)> {
        // SAFETY: the index was just checked.
        if index < self.items() { Some(unsafe { self.read_kept(index, 0) }) } else { None }
    }

    /// Item `place` of a source that is shorter than 2^32, or its last one; and whether that is kept.
    #[inline(always)]
    #[track_caller]
    fn near_kept(&self, place: u32) -> (Self::Item, Kept) {
        assert!(self.items() as u32 != 0);
        // SAFETY: the place is below the length.
        unsafe { self.read_kept(0, place.min(self.items() as u32 - 1)) }
    }

    /// Item `index`, or the last one. With no branch, several of these are in flight at once.
    #[track_caller]
    fn nearest(&self, index: u64) -> Self::Item {
        assert!(self.items() != 0);
        // SAFETY: the index is below the length.
        unsafe { self.read(index.min(self.items() - 1), 0) }
    }

    /// How many items come before the first at which vectors of `width` can start. It is less than `width`, and
    /// meaningless if there is no such item.
    fn items_to_alignment(&self, width: u32) -> u32 {
        // Solves `phase + items * unit * odd = 0` modulo the size of an access; odd^4 = 1 modulo 16.
        let size = size_of::<Self::Item>();
        let (unit, access) =
            (widest_access(size) as u32, widest_access(width as usize * size) as u32);
        let odd = size as u32 / unit % 16;
        self.phase().wrapping_neg() % 16 / unit * odd.pow(3) % (access / unit)
    }
}

impl<T: Pod, S: Shape> Items<T, S> {
    /// Reads vector `v` whole, from `first + offset(v)`, with which of its items are kept.
    ///
    /// # Safety
    ///
    /// As for [`Source::read_vector`], for each of them.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn read_vectors(
        source: &impl Source<Item = T>,
        first: u64,
        offset: impl Fn(u32) -> u32,
    ) -> (Self, [Kept; MOST_VECTORS]) {
        let (mut items, mut kept) = (Self::zeroed(), [Kept::ALL; _]);
        for v in 0..S::VECTORS {
            // SAFETY: the caller's promise.
            kept[v as usize] = unsafe { source.read_vector(first, offset(v), items.packed_mut(v)) };
        }
        (items, kept)
    }
}

impl<T: Pod> Source for Span<T> {
    type Item = T;
    const ALIGNS: bool = align_of::<T>() >= widest_access(size_of::<T>());

    fn items(&self) -> u64 {
        self.len()
    }

    fn part(self, first: u64, len: u64) -> Self {
        Span::part(self, first, len)
    }

    fn phase(&self) -> u32 {
        self.address() as u32
    }

    fn is_aligned(&self, first: u64, width: u32) -> bool {
        let access = widest_access(width as usize * size_of::<T>());
        self.start().add(first).address.is_multiple_of(access as u64)
    }

    fn prefetch_among(&self, own: impl Fn() -> u32, threads: impl Fn() -> u32) {
        let bytes = self.len() as u32 * size_of::<T>() as u32;
        for offset in strided(own() * LINE, bytes, threads() * LINE) {
            thread::keep_rolled();
            // SAFETY: the byte is in the span.
            unsafe { global::prefetch(self.address() + u64::from(offset)) }
        }
    }

    fn prefetch_item(&self, index: u64) {
        if index < self.len() {
            // SAFETY: the item is in the span.
            unsafe { global::prefetch(self.start().add(index).address) }
        }
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn read(&self, first: u64, offset: u32) -> T {
        // SAFETY: the caller's promise puts the item in the span.
        unsafe { self.start().offset(first, offset).read() }
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn read_vector(&self, first: u64, offset: u32, into: &mut [T]) -> Kept {
        let (start, bytes) = (self.start().offset(first, offset), bytemuck::cast_slice_mut(into));
        // SAFETY: the caller's promise puts the items in the span, and aligns them to this access.
        unsafe { global::read(start.address, bytes, widest_access(bytes.len())) };
        Kept::ALL
    }
}

/// Stands for a second input that a kernel does not have. It yields `()`, as often as any other input has items.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Absent;

impl Source for Absent {
    type Item = ();
    const ALIGNS: bool = true;

    fn items(&self) -> u64 {
        u64::MAX
    }

    fn part(self, _: u64, _: u64) -> Self {
        self
    }

    fn phase(&self) -> u32 {
        0
    }

    fn is_aligned(&self, _: u64, _: u32) -> bool {
        true
    }

    fn prefetch_among(&self, _: impl Fn() -> u32, _: impl Fn() -> u32) {}

    unsafe fn read(&self, _: u64, _: u32) {}

    unsafe fn read_vector(&self, _: u64, _: u32, _: &mut [()]) -> Kept {
        Kept::ALL
    }
}

/// An array that a kernel only measures and prefetches here, and whose items it moves by other means. It yields `()`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Unread {
    bytes: Span<u8>,
    len: u64,
    item_bytes: u64,
}

impl Unread {
    /// Stands for `items`.
    pub fn new<T: Pod>(items: Span<T>) -> Self {
        Self { bytes: items.cast(), len: items.len(), item_bytes: size_of::<T>() as u64 }
    }
}

impl Source for Unread {
    type Item = ();
    const ALIGNS: bool = true;

    fn items(&self) -> u64 {
        self.len
    }

    fn part(self, first: u64, len: u64) -> Self {
        let len = self.len.saturating_sub(first).min(len);
        Self {
            bytes: self.bytes.part(first.wrapping_mul(self.item_bytes), len * self.item_bytes),
            len,
            ..self
        }
    }

    fn phase(&self) -> u32 {
        0
    }

    fn is_aligned(&self, _: u64, _: u32) -> bool {
        true
    }

    fn prefetch_among(&self, own: impl Fn() -> u32, threads: impl Fn() -> u32) {
        self.bytes.prefetch_among(own, threads);
    }

    unsafe fn read(&self, _: u64, _: u32) {}

    unsafe fn read_vector(&self, _: u64, _: u32, _: &mut [()]) -> Kept {
        Kept::ALL
    }
}

/// Another source's items, `N` at a time.
#[derive(Clone, Copy)]
pub struct Grouped<S, const N: usize> {
    source: S,
    len: u64,
}

impl<S: Source, const N: usize> Grouped<S, N> {
    pub(crate) fn new(source: S) -> Self {
        Self { source, len: source.items() / N as u64 }
    }

    /// The group of a `source` that begins at its item `first + offset`. Only a group of one can be dropped.
    ///
    /// # Safety
    ///
    /// The source must have all its items.
    #[inline(always)]
    pub(crate) unsafe fn read_group(source: &S, first: u64, offset: u32) -> ([S::Item; N], Kept) {
        // SAFETY: the caller's promise.
        let items: [_; N] =
            core::array::from_fn(|i| unsafe { source.read_kept(first, offset + i as u32) });
        (core::array::from_fn(|i| items[i].0), if N == 1 { items[0].1 } else { Kept::ALL })
    }
}

impl<S: Source, const N: usize> Source for Grouped<S, N> {
    type Item = [S::Item; N];
    const ALIGNS: bool = S::ALIGNS && N % 2 == 1;

    fn items(&self) -> u64 {
        self.len
    }

    fn part(self, first: u64, len: u64) -> Self {
        let len = self.len.saturating_sub(first).min(len);
        Self { source: self.source.part(first.wrapping_mul(N as u64), len * N as u64), len }
    }

    fn phase(&self) -> u32 {
        self.source.phase()
    }

    fn is_aligned(&self, first: u64, width: u32) -> bool {
        self.source.is_aligned(first.wrapping_mul(N as u64), width * N as u32)
    }

    fn prefetch_among(&self, own: impl Fn() -> u32, threads: impl Fn() -> u32) {
        self.source.prefetch_among(own, threads);
    }

    #[inline(always)]
    unsafe fn read(&self, first: u64, offset: u32) -> Self::Item {
        // SAFETY: the caller's promise.
        unsafe { self.read_kept(first, offset).0 }
    }

    #[inline(always)]
    unsafe fn read_kept(&self, first: u64, offset: u32) -> (Self::Item, Kept) {
        // SAFETY: the group is within the length, and so are its items.
        unsafe { Self::read_group(&self.source, first.wrapping_mul(N as u64), offset * N as u32) }
    }

    #[inline(always)]
    unsafe fn read_vector(&self, first: u64, offset: u32, into: &mut [Self::Item]) -> Kept {
        let (first, offset) = (first.wrapping_mul(N as u64), offset * N as u32);
        // SAFETY: as above, and `is_aligned` asked the source about just these items.
        let kept = unsafe { self.source.read_vector(first, offset, into.as_flattened_mut()) };
        if N == 1 { kept } else { Kept::ALL }
    }
}

/// A kernel's input: a source whose length may be cut short by a count on the device.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Counted<S> {
    /// All the items that the launch has to allow for.
    pub source: S,
    /// The count, or nothing.
    pub count: Span<u64>,
}

impl<S: Source> Counted<S> {
    /// All of `source`.
    pub const fn whole(source: S) -> Self {
        Self { source, count: Span::EMPTY }
    }

    /// Whether a count may cut it short.
    pub(crate) fn has_count(&self) -> bool {
        self.count.len() != 0
    }

    /// The items that count.
    pub(crate) fn resolve(&self) -> S {
        let count = if size_of::<S>() == 0 { None } else { self.count.get(0) };
        count.map_or(self.source, |count| self.source.part(0, count))
    }
}
