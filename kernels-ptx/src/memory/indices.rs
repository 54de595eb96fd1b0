//! Indices and offsets whose type only the host knows.

use super::{Span, SpanMut};
use crate::number::{Bits, Encoding, Number};
use core::array::from_fn;

/// Integers of 32 or 64 bits that a kernel may read. A negative one reads as 2^64 less its magnitude, which is past any length.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct IndexSpan {
    /// Its length counts indices, however wide they are.
    narrow: Span<u32>,
    is_wide: bool,
    is_signed: bool,
}

impl IndexSpan {
    /// No indices.
    pub const EMPTY: Self = Self { narrow: Span::EMPTY, is_wide: false, is_signed: false };

    /// The same `indices`, whose type is forgotten.
    pub fn new<I: Number>(indices: Span<I>) -> Self {
        const { assert!(!I::FLOAT && size_of::<I>() >= 4) };
        Self {
            narrow: indices.cast().part(0, indices.len()),
            is_wide: size_of::<I>() == 8,
            is_signed: matches!(I::ENCODING, Encoding::Signed),
        }
    }

    /// Their number.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(self) -> u64 {
        self.narrow.len()
    }

    pub(crate) fn is_signed(self) -> bool {
        self.is_signed
    }

    /// Whether it has the type of the `other`.
    pub(crate) fn is_like(self, other: Self) -> bool {
        (self.is_wide, self.is_signed) == (other.is_wide, other.is_signed)
    }

    /// All but the first.
    pub(crate) fn rest(self) -> Self {
        let words = if self.is_wide { 2 } else { 1 };
        Self {
            // SAFETY: it begins one index further, and is one shorter.
            narrow: unsafe {
                Span::new(self.narrow.start().add(words).address, self.len().saturating_sub(1))
            },
            ..self
        }
    }

    /// The one at `position`, or the last.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn nearest(self, position: u64) -> u64 {
        assert!(self.len() != 0);
        // SAFETY: the position is below the length.
        self.value(unsafe { Self::words([self], position.min(self.len() - 1)) }[0])
    }

    /// The words at one `position` of each of the `spans`. Nothing waits for them until they are given to [`Self::value`].
    ///
    /// # Safety
    ///
    /// The spans must have one type, and all that position.
    #[inline(always)]
    #[track_caller]
    pub(crate) unsafe fn words<const N: usize>(spans: [Self; N], position: u64) -> [[u32; 2]; N] {
        let start = |i: usize| spans[i].narrow.start();
        // SAFETY: the caller's promise, and each span was made of integers of this width.
        unsafe {
            if spans[0].is_wide {
                from_fn(|i| bytemuck::cast(start(i).cast::<u64>().add(position).read()))
            } else {
                from_fn(|i| [start(i).add(position).read(), 0])
            }
        }
    }

    /// The index that has these `words`.
    #[inline(always)]
    pub(crate) fn value(self, [low, high]: [u32; 2]) -> u64 {
        let extension =
            if self.is_signed & !self.is_wide { (low as i32 >> 31) as u32 } else { high };
        u64::from(extension) << 32 | u64::from(low)
    }
}

/// Integers of 32 or 64 bits that a kernel may write.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct IndexSpanMut {
    /// Its length counts indices, however wide they are.
    narrow: SpanMut<u32>,
    is_wide: bool,
}

impl IndexSpanMut {
    /// No indices, so that whatever is written is dropped.
    pub const EMPTY: Self = Self { narrow: SpanMut::EMPTY, is_wide: false };

    /// The same `indices`, whose type is forgotten.
    pub fn new<I: Number>(indices: SpanMut<I>) -> Self {
        const { assert!(!I::FLOAT && size_of::<I>() >= 4) };
        Self { narrow: indices.cast().part(0, indices.len()), is_wide: size_of::<I>() == 8 }
    }

    pub(crate) fn len(self) -> u64 {
        self.narrow.len()
    }

    /// The same as a span of each width, of which only one has any items.
    #[inline(always)]
    pub(crate) fn by_width(self) -> (SpanMut<u32>, SpanMut<u64>) {
        let wide = if self.is_wide { self.len() } else { 0 };
        // SAFETY: it has items only if this was made of that width.
        (self.narrow.part(0, self.len() - wide), unsafe {
            SpanMut::new(self.narrow.address(), wide)
        })
    }

    /// Writes the low bits of `index`, unless the span is too short for it.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn set(self, position: u64, index: u64) {
        if !self.is_wide {
            self.narrow.set(position, index as u32);
        } else if position < self.len() {
            // SAFETY: it is in the span, at the width that this was made of.
            unsafe { self.narrow.start().cast::<u64>().add(position).write(index) }
        }
    }
}
