//! Indices and offsets whose type only the host knows.

use super::{Span, SpanMut};
use crate::arch::global;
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

    /// The one at `position`, or the last.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn nearest(self, position: u64) -> u64 {
        Self::read([(self, position)])[0]
    }

    /// The same of this span and an `other` of the same type, with both loads in flight at once.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn nearest_with(self, other: Self, positions: [u64; 2]) -> [u64; 2] {
        assert!(self.is_wide == other.is_wide);
        Self::read([(self, positions[0]), (other, positions[1])])
    }

    /// The spans all have one type.
    #[inline(always)]
    #[track_caller]
    fn read<const N: usize>(places: [(Self, u64); N]) -> [u64; N] {
        let Self { is_wide, is_signed, .. } = places[0].0;
        let place = |i: usize| {
            let (span, position) = places[i];
            assert!(span.len() != 0);
            (span.narrow.start(), position.min(span.len() - 1))
        };
        // SAFETY: each position is below its length, and each span was made of integers of this width.
        unsafe {
            if is_wide {
                from_fn(|i| place(i).0.cast::<u64>().add(place(i).1).read())
            } else {
                let indices: [u32; N] = from_fn(|i| place(i).0.add(place(i).1).read());
                from_fn(|i| if is_signed { indices[i] as i32 as u64 } else { indices[i].into() })
            }
        }
    }

    /// Starts to bring the one at `position` into L2, if there is one.
    pub(crate) fn prefetch(self, position: u64) {
        if position < self.len() {
            // SAFETY: it is in the span, at the width that this was made of.
            unsafe {
                global::prefetch(
                    self.narrow.start().add(position << u32::from(self.is_wide)).address,
                )
            }
        }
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
