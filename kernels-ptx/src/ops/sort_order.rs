//! The one order of keys that sort, merge and search share.

use super::Comparator;
use crate::arch::math;
use crate::number::{Bits, Encoding, Number, Word, WordOf};
use core::cmp::Ordering;
use core::ops::Range;

/// Which end comes first. Either way the zeros are equal, and all NaNs are equal and come last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The least key first.
    #[default]
    Ascending,
    /// The greatest key first.
    Descending,
}

impl Direction {
    /// The same direction with the NaNs first, as in SQL's `NULLS FIRST` and PyTorch's descending sort.
    pub fn nan_first(self) -> SortOrder {
        SortOrder { is_descending: self == Self::Descending, nan_first: true }
    }
}

/// A [`Direction`], and at which end the NaNs go. It comes from a direction, or from [`Direction::nan_first`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct SortOrder {
    pub(crate) is_descending: bool,
    pub(crate) nan_first: bool,
}

impl From<Direction> for SortOrder {
    fn from(direction: Direction) -> Self {
        Self { nan_first: false, ..direction.nan_first() }
    }
}

/// A [`SortOrder`] of the numbers `T`, as a [`Comparator`]. It comes from that or from a [`Direction`].
// It maps a key to its ordered bits. Unlike `Order` it leaves every bit in its place, so that digits which do not vary in
// the keys do not vary here. Integers of one size share a kernel, as do floats.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KeyOrder<T: Number> {
    /// The sign bit of a signed key, and for a descending order all bits again.
    flip: WordOf<T>,
    /// The bits that are compared.
    mask: WordOf<T>,
    infinity: WordOf<T>,
    nan: WordOf<T>,
}

// SAFETY: four words of one integer type.
unsafe impl<T: Number> bytemuck::Zeroable for KeyOrder<T> {}
// SAFETY: four words of one integer type.
unsafe impl<T: Number> bytemuck::Pod for KeyOrder<T> {}

impl<T: Number> From<SortOrder> for KeyOrder<T> {
    fn from(order: SortOrder) -> Self {
        Self::over(0..Self::BITS, order)
    }
}

impl<T: Number> From<Direction> for KeyOrder<T> {
    fn from(direction: Direction) -> Self {
        SortOrder::from(direction).into()
    }
}

impl<T: Number> KeyOrder<T> {
    pub(crate) const BITS: u32 = 8 * size_of::<T>() as u32;

    /// It compares only these `bits`, which must lie within the key.
    #[inline(always)]
    pub(crate) fn over(
        bits: Range<u32>,
        SortOrder { is_descending, nan_first }: SortOrder,
    ) -> Self {
        let mask = u64::MAX.unbounded_shl(bits.start) & !u64::MAX.unbounded_shl(bits.end);
        let sign = u64::from(!matches!(T::ENCODING, Encoding::Unsigned)) << (Self::BITS - 1);
        let [flip, mask, nan] =
            [if is_descending { !sign } else { sign }, mask, if nan_first { 0 } else { mask }]
                .map(Word::truncate);
        Self { flip, mask, infinity: T::HIGHEST.to_word(), nan }
    }

    /// Whether it compares all bits.
    pub(crate) fn is_whole(&self) -> bool {
        self.mask.into().count_ones() == Self::BITS
    }

    fn is_nan(&self, key: T) -> bool {
        T::FLOAT && key.to_word() & Word::truncate(T::MAGNITUDE) > self.infinity
    }

    fn is_negative_zero(key: T) -> bool {
        T::FLOAT && key.to_word() == Word::truncate(!T::MAGNITUDE)
    }

    /// Whether keys with other bits have the same ordered bits in a whole order. Zero itself does not count.
    pub(crate) fn has_twins(&self, key: T) -> bool {
        Self::is_negative_zero(key) | self.is_nan(key)
    }

    /// The bits of a key that is no NaN, as a signed integer that sorts as it does.
    #[inline(always)]
    fn rising<const PLAIN: bool>(key: T) -> WordOf<T> {
        let (word, sign) = (key.to_word(), WordOf::<T>::truncate(!T::MAGNITUDE));
        match word & !sign {
            _ if PLAIN || !T::FLOAT => word ^ (word.sign() & Word::truncate(T::MAGNITUDE)),
            magnitude if word > sign => !magnitude,
            magnitude => magnitude,
        }
    }

    #[inline(always)]
    pub(crate) fn ordered_bits(&self, key: T) -> WordOf<T> {
        self.bits::<false>(key)
    }

    /// The ordered bits. If the key is known to be `PLAIN`, which is to have no twins, a float takes fewer instructions.
    #[inline(always)]
    pub(crate) fn bits<const PLAIN: bool>(&self, key: T) -> WordOf<T> {
        let bits = (Self::rising::<PLAIN>(key) ^ self.flip) & self.mask;
        if !PLAIN && self.is_nan(key) { self.nan } else { bits }
    }

    /// The eight ordered bits from `shift` up.
    pub(crate) fn digit(&self, shift: u32) -> Digit<T> {
        let byte = |word: WordOf<T>| u32::from((word.into() >> (shift % 64)) as u8);
        // LLVM would else flip each key before the shift, in an instruction of its own.
        Digit {
            order: *self,
            shift,
            flip: math::opaque(byte(self.flip)),
            mask: byte(self.mask),
            nan: byte(self.nan),
        }
    }

    /// The same order, but blind to the ordered bits outside `mask`.
    pub(crate) fn masked(&self, mask: WordOf<T>) -> Self {
        Self { mask: self.mask & mask, nan: self.nan & mask, ..*self }
    }

    /// The key with these ordered bits in a whole order, if it has no twins.
    pub(crate) fn plain_key(&self, bits: WordOf<T>) -> T {
        T::from_word(Self::rising::<true>(T::from_word(bits ^ self.flip)))
    }

    /// Whether a whole order of integers is descending.
    pub(crate) fn is_descending(&self) -> bool {
        self.flip & Word::ONE != Word::ZERO
    }
}

/// One digit of the ordered bits. It takes fewer instructions than all of them.
#[derive(Clone, Copy)]
pub(crate) struct Digit<T: Number> {
    order: KeyOrder<T>,
    shift: u32,
    flip: u32,
    mask: u32,
    nan: u32,
}

impl<T: Number> Digit<T> {
    #[inline(always)]
    pub(crate) fn of<const PLAIN: bool>(&self, key: T) -> u32 {
        let word: u64 = KeyOrder::rising::<PLAIN>(key).into();
        let digit = ((word >> (self.shift % 64)) as u32 ^ self.flip) & self.mask;
        if !PLAIN && self.order.is_nan(key) { self.nan } else { digit }
    }
}

impl<T: Number> Comparator<T> for KeyOrder<T> {
    #[inline(always)]
    fn less(&self, left: T, right: T) -> bool {
        if !T::FLOAT || size_of::<T>() < 4 {
            return self.ordered_bits(left) < self.ordered_bits(right);
        }
        // The hardware's comparison takes a third of the instructions. The 16-bit floats share a kernel, so they do without.
        let sign = !self.flip & Word::truncate(!T::MAGNITUDE);
        let [left, right] = [left, right].map(|key| T::from_word(key.to_word() ^ sign));
        let never_before = if self.nan == Word::ZERO { right } else { left };
        left.partial_cmp(&right).is_none_or(Ordering::is_lt)
            & never_before.partial_cmp(&never_before).is_some()
    }
}
