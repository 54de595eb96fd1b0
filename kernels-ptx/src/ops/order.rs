//! Comparison of any built-in type as unsigned integers, so that one kernel serves each item size.

use super::SortOrder;
use crate::number::{Bits, Number, Word, WordOf};

/// Maps a number to its *ordered bits*, an unsigned integer that compares as the number does. Those from 0 to
/// `last` are an interval of values, rising or falling; NaN and all other values lie above `last`.
///
/// With its magnitude bits flipped, a negative float sorts like a signed integer: -0.0 just below +0.0, and the
/// NaNs beyond both infinities. Such integers lie on a circle, so one subtraction turns any interval of them into
/// a range from 0.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Order<T: Number> {
    /// The magnitude bits of a float; none for an integer.
    flip: WordOf<T>,
    /// 1 or -1.
    direction: WordOf<T>,
    origin: WordOf<T>,
    pub(crate) last: WordOf<T>,
}

// SAFETY: four words of one integer type.
unsafe impl<T: Number> bytemuck::Zeroable for Order<T> {}
// SAFETY: four words of one integer type.
unsafe impl<T: Number> bytemuck::Pod for Order<T> {}

impl<T: Number> Order<T> {
    /// All values but NaN, least first.
    pub fn rising() -> Self {
        let flip = WordOf::<T>::truncate(T::MAGNITUDE);
        let whole = Self {
            flip,
            direction: WordOf::<T>::ONE,
            origin: WordOf::<T>::ZERO,
            last: !WordOf::<T>::ZERO,
        };
        whole.between(whole.ordered_bits(T::LOWEST), whole.ordered_bits(T::HIGHEST))
    }

    /// All values in the `order` of a sort, where twins have some order among themselves. Only as many bits count as `T` has.
    pub(crate) fn of_sort(order: SortOrder) -> Self {
        let numbers = if order.is_descending { Self::rising().reversed() } else { Self::rising() };
        let first =
            if T::FLOAT && order.nan_first { numbers.last.plus(Word::ONE) } else { Word::ZERO };
        numbers.between(first, first.minus(Word::ONE))
    }

    /// The part of this order between two of its ordered bits.
    pub fn between(self, first: WordOf<T>, last: WordOf<T>) -> Self {
        Self { origin: self.origin.plus(first), last: last.minus(first), ..self }
    }

    /// The same values the other way round.
    pub fn reversed(self) -> Self {
        let negate = |word| WordOf::<T>::ZERO.minus(word);
        Self {
            direction: negate(self.direction),
            origin: negate(self.origin.plus(self.last)),
            ..self
        }
    }

    /// Without the infinities.
    pub fn finite(self) -> Self {
        if T::FLOAT {
            self.between(WordOf::<T>::ONE, self.last.minus(WordOf::<T>::ONE))
        } else {
            self
        }
    }

    /// The ordered bits, in a rising order, of the first and last values that equal `value`: they differ for a
    /// float zero. None for NaN.
    pub fn bits_equal_to(&self, value: T) -> Option<(WordOf<T>, WordOf<T>)> {
        let bits = self.ordered_bits(value);
        if T::FLOAT && value == T::zeroed() {
            let positive = self.ordered_bits(T::zeroed());
            return Some((positive.minus(WordOf::<T>::ONE), positive));
        }
        (bits <= self.last).then_some((bits, bits))
    }

    fn flipped(&self, word: WordOf<T>) -> WordOf<T> {
        // There are no one-byte floats, and byte kernels have the fewest cycles to spare.
        if size_of::<T>() == 1 { word } else { word ^ (word.sign() & self.flip) }
    }

    /// The ordered bits of `value`.
    pub fn ordered_bits(&self, value: T) -> WordOf<T> {
        self.flipped(value.to_word()).times(self.direction).minus(self.origin)
    }

    /// The ordered bits of `value` in a rising order, without the multiplication.
    pub(crate) fn rising_bits(&self, value: T) -> WordOf<T> {
        self.flipped(value.to_word()).minus(self.origin)
    }

    /// Gives -0.0 the ordered bits of +0.0, its neighbour, as the two compare equal.
    pub(crate) fn merge_zeros(&self, bits: WordOf<T>) -> WordOf<T> {
        let zero = self.ordered_bits(T::zeroed());
        let is_float = size_of::<T>() > 1 && self.flip != WordOf::<T>::ZERO;
        if is_float && bits == zero.minus(self.direction) { zero } else { bits }
    }

    /// Whether a `value` equals a `number`, which is no NaN.
    pub(crate) fn are_equal(&self, value: T, number: T) -> bool {
        let is_float = size_of::<T>() > 1 && self.flip != WordOf::<T>::ZERO;
        let is_float_zero = is_float && number.to_word() & self.flip == WordOf::<T>::ZERO;
        let telling = if is_float_zero { self.flip } else { !WordOf::<T>::ZERO };
        (value.to_word() ^ number.to_word()) & telling == WordOf::<T>::ZERO
    }

    /// The inverse of [`Self::ordered_bits`], for NaNs too. It reads only as many bits as `T` has.
    pub fn any_value(&self, bits: WordOf<T>) -> T {
        let flipped = T::from_word(bits.plus(self.origin).times(self.direction));
        T::from_word(self.flipped(flipped.to_word()))
    }

    /// The value with these ordered bits; NaN if they are past `last`.
    pub(crate) fn value(&self, bits: WordOf<T>) -> T {
        let word = bits.plus(self.origin).times(self.direction);
        T::from_word(if bits <= self.last { self.flipped(word) } else { self.flip })
    }
}
