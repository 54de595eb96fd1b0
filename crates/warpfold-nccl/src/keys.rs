//! All the keys that a type has, numbered in a sort's order.

use warpfold::{Comparator, KeyOrder, Number, SortOrder};
use warpfold_kernels::number::{Bits, Word};

/// Gives each key a *code*, from 0 with no gaps. Keys that a sort takes as equal have one code: the two zeros, and all NaNs.
pub(crate) struct Codes<K: Number> {
    order: KeyOrder<K>,
}

impl<K: Number> Codes<K> {
    /// A NaN, if `K` is a float.
    const NAN: K = K::ALL_ONES;

    pub(crate) fn new(order: SortOrder) -> Self {
        Self { order: order.into() }
    }

    fn infinity() -> u64 {
        K::HIGHEST.to_word().into()
    }

    /// How many codes are not that of NaN.
    fn numbers() -> u128 {
        if K::FLOAT { 2 * u128::from(Self::infinity()) + 1 } else { 1 << (8 * size_of::<K>()) }
    }

    pub(crate) fn key(&self, code: u128) -> K {
        let nan_first = K::FLOAT && self.order.less(Self::NAN, K::LOWEST);
        let Some(number) =
            code.checked_sub(nan_first.into()).filter(|&number| number < Self::numbers())
        else {
            return Self::NAN;
        };
        let is_descending = self.order.less(K::HIGHEST, K::LOWEST);
        let from_lowest = if is_descending { Self::numbers() - 1 - number } else { number } as u64;
        let bits = match from_lowest.checked_sub(Self::infinity()) {
            // The bits of a float count outwards from zero.
            Some(magnitude) if K::FLOAT => magnitude,
            None if K::FLOAT => !K::MAGNITUDE | (Self::infinity() - from_lowest),
            _ => from_lowest.wrapping_add(K::LOWEST.to_word().into()),
        };
        K::from_word(Word::truncate(bits))
    }

    pub(crate) fn code(&self, key: K) -> u128 {
        let (mut low, mut high) = (0, Self::numbers() + u128::from(K::FLOAT) - 1);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.order.less(self.key(middle), key) {
                (middle + 1, high)
            } else {
                (low, middle)
            };
        }
        low
    }
}
