//! Equality of neighbouring keys.

use crate::number::{Number, Word};
use bytemuck::Pod;

/// A type whose neighbours `unique` and `reduce_by_key` compare with `==`.
///
/// Every [`Number`] is a key. Your own type needs only `impl Key for YourType {}`.
pub trait Key: Pod + PartialEq {
    /// Run-time state for `same`, which lets numbers of one size share a kernel.
    #[doc(hidden)]
    fn encoding() -> [u64; 2] {
        [0; 2]
    }

    #[doc(hidden)]
    fn same(self, other: Self, _encoding: [u64; 2]) -> bool {
        self == other
    }
}

impl<T: Number> Key for T {
    /// The magnitude bits, and the greatest magnitude that is not NaN.
    fn encoding() -> [u64; 2] {
        if T::FLOAT { [T::MAGNITUDE, T::HIGHEST.to_word().into()] } else { [u64::MAX; 2] }
    }

    fn same(self, other: Self, encoding: [u64; 2]) -> bool {
        let [magnitude, infinity] = encoding.map(T::Word::truncate);
        let (a, b) = (self.to_word(), other.to_word());
        if size_of::<T>() == 1 {
            return a == b;
        }
        (a == b) & (a & magnitude <= infinity) | ((a | b) & magnitude == T::Word::ZERO)
    }
}
