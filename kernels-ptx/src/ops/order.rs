//! Comparison of any built-in type as unsigned integers, so that one kernel serves each item size.

use crate::number::{Bits, Number, Word, WordOf};

/// Maps a number to an unsigned *rank*. Ranks from 0 to `last` are an interval of values, in rising or
/// falling order; NaN and all other values rank above `last`.
///
/// Flipping the magnitude bits of a negative float gives it a *key* that sorts like a signed integer,
/// with -0.0 just below +0.0 and the NaNs beyond both infinities. An integer is its own key. Keys lie
/// on a circle, so one subtraction turns any interval of them into a range from 0.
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
        let keys = Self {
            flip,
            direction: WordOf::<T>::ONE,
            origin: WordOf::<T>::ZERO,
            last: !WordOf::<T>::ZERO,
        };
        keys.between(keys.rank(T::LOWEST), keys.rank(T::HIGHEST))
    }

    /// The part of this order from one rank to another.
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

    /// The ranks, in a rising order, of the first and last values that equal `value`: they differ for a
    /// float zero. None for NaN.
    pub fn ranks_equal_to(&self, value: T) -> Option<(WordOf<T>, WordOf<T>)> {
        let rank = self.rank(value);
        if T::FLOAT && value == T::zeroed() {
            let positive = self.rank(T::zeroed());
            return Some((positive.minus(WordOf::<T>::ONE), positive));
        }
        (rank <= self.last).then_some((rank, rank))
    }

    /// The rank of the first value of [`Self::rising`] that is not `below`, or one past the last rank.
    pub fn partition_point(below: impl Fn(T) -> bool) -> u128 {
        // Sign extension leaves a gap in the ranks of `u8` and `u16`, so the search counts values instead.
        let order = Self::rising();
        let end = u128::from(order.last.into()) + 1;
        let values = end.min(1 << (8 * size_of::<T>()));
        let value = |index: u128| order.value(WordOf::<T>::truncate(index as u64));
        let (mut low, mut high) = (0, values);
        while low < high {
            let middle = low.midpoint(high);
            if below(value(middle)) { low = middle + 1 } else { high = middle }
        }
        if low == values { end } else { order.rank(value(low)).into().into() }
    }

    fn flipped(&self, word: WordOf<T>) -> WordOf<T> {
        // There are no one-byte floats, and byte kernels have the fewest cycles to spare.
        if size_of::<T>() == 1 { word } else { word ^ (word.sign() & self.flip) }
    }

    /// The rank of `value`.
    pub fn rank(&self, value: T) -> WordOf<T> {
        self.flipped(value.to_word()).times(self.direction).minus(self.origin)
    }

    /// The rank of `value` in a rising order, without the multiplication.
    pub(crate) fn rising_rank(&self, value: T) -> WordOf<T> {
        self.flipped(value.to_word()).minus(self.origin)
    }

    /// Gives -0.0 the rank of +0.0, its neighbour, as the two compare equal.
    pub(crate) fn merge_zeros(&self, rank: WordOf<T>) -> WordOf<T> {
        let zero = self.rank(T::zeroed());
        let is_float = size_of::<T>() > 1 && self.flip != WordOf::<T>::ZERO;
        if is_float && rank == zero.minus(self.direction) { zero } else { rank }
    }

    /// The value with this rank; NaN if it is past `last`.
    pub(crate) fn value(&self, rank: WordOf<T>) -> T {
        let key = rank.plus(self.origin).times(self.direction);
        T::from_word(if rank <= self.last { self.flipped(key) } else { self.flip })
    }
}
