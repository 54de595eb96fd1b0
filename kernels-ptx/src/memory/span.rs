//! Arrays in global memory. Making one is unsafe, so that using one need not be.

use super::Global;
use bytemuck::Pod;

/// Items in global memory that a kernel may read.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Span<T> {
    start: Global<T>,
    len: u64,
}

impl<T: Pod> Span<T> {
    /// No items.
    pub const EMPTY: Self = Self { start: Global::at(0), len: 0 };

    /// `len` items at `address`.
    ///
    /// # Safety
    ///
    /// They must be aligned, and readable by every launch that is given the span.
    pub const unsafe fn new(address: u64, len: u64) -> Self {
        Self { start: Global::at(address), len }
    }

    /// The address of the first item.
    pub fn address(self) -> u64 {
        self.start.address
    }

    /// The number of items.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(self) -> u64 {
        self.len
    }

    /// As much of `len` items from `first` on as lies in the span.
    pub fn part(self, first: u64, len: u64) -> Self {
        Self { start: self.start.add(first), len: self.len.saturating_sub(first).min(len) }
    }

    /// As many items of another type as the same bytes hold.
    pub fn cast<U: Pod>(self) -> Span<U> {
        const { assert!(align_of::<U>() <= align_of::<T>()) };
        self.realigned()
    }

    /// [`Self::cast`] to a type that may need more alignment, which the span must happen to have.
    pub(crate) fn realigned<U: Pod>(self) -> Span<U> {
        assert!(
            align_of::<U>() <= align_of::<T>()
                || self.address().is_multiple_of(align_of::<U>() as u64)
        );
        Span {
            start: self.start.cast(),
            len: self.len * size_of::<T>() as u64 / size_of::<U>() as u64,
        }
    }

    pub(crate) fn start(self) -> Global<T> {
        self.start
    }

    /// This span if it `is_wanted`, else the other. An `if` would choose between their addresses, and so force a kernel's
    /// parameter into local memory.
    #[inline(always)]
    pub(crate) fn or(self, is_wanted: bool, other: Self) -> Self {
        let pick =
            |own: u64, other: u64| other ^ (own ^ other) & u64::from(is_wanted).wrapping_neg();
        Self {
            start: Global::at(pick(self.address(), other.address())),
            len: pick(self.len, other.len),
        }
    }

    /// Item `place` of a span that is shorter than 2^32, or its last one.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn near(self, place: u32) -> T {
        assert!(self.len as u32 != 0);
        // SAFETY: the place is below the length.
        unsafe { self.start.offset(0, place.min(self.len as u32 - 1)).read() }
    }
}

/// Items in global memory that a kernel may read and write.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct SpanMut<T>(Span<T>);

impl<T: Pod> SpanMut<T> {
    /// No items, so that whatever is written is dropped.
    pub const EMPTY: Self = Self(Span::EMPTY);

    /// `len` items at `address`.
    ///
    /// # Safety
    ///
    /// They must be aligned, and readable and writable by every launch that is given the span.
    pub const unsafe fn new(address: u64, len: u64) -> Self {
        Self(Span { start: Global::at(address), len })
    }

    /// The same items, for reading.
    pub fn span(self) -> Span<T> {
        self.0
    }

    /// The address of the first item.
    pub fn address(self) -> u64 {
        self.0.address()
    }

    /// The number of items.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(self) -> u64 {
        self.0.len
    }

    /// As much of `len` items from `first` on as lies in the span.
    pub fn part(self, first: u64, len: u64) -> Self {
        Self(self.0.part(first, len))
    }

    /// As many items of another type as the same bytes hold.
    pub fn cast<U: Pod>(self) -> SpanMut<U> {
        SpanMut(self.0.cast())
    }

    /// As [`Span::realigned`].
    pub(crate) fn realigned<U: Pod>(self) -> SpanMut<U> {
        SpanMut(self.0.realigned())
    }

    pub(crate) fn start(self) -> Global<T> {
        self.0.start
    }

    /// As [`Span::or`].
    #[inline(always)]
    pub(crate) fn or(self, is_wanted: bool, other: Self) -> Self {
        Self(self.0.or(is_wanted, other.0))
    }

    /// [`Self::set`] for a span that is shorter than 2^32.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn put(self, place: u32, item: T) {
        if place < self.len() as u32 {
            // SAFETY: the item is in the span.
            unsafe { self.start().offset(0, place).write(item) }
        }
    }

    /// Writes an item, unless the span is too short for it.
    #[track_caller]
    pub(crate) fn set(self, index: u64, item: T) {
        if index < self.len() {
            // SAFETY: the item is in the span.
            unsafe { self.start().add(index).write(item) }
        }
    }
}
