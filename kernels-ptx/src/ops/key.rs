//! Equality of neighbouring keys.

use crate::number::{Bits, Number, Word, WordOf};
use bytemuck::Pod;

/// A type whose neighbours `unique` and the by-key primitives compare with `==`.
///
/// Every [`Number`] is a key. Your own type needs only `impl Key for YourType {}`.
pub trait Key: Pod + PartialEq {
    #[doc(hidden)]
    fn __equality() -> Equality {
        Equality::BITWISE
    }

    #[doc(hidden)]
    fn __same(self, other: Self, _: Equality) -> bool {
        self == other
    }
}

/// What lets numbers of one size share a kernel. Users cannot name it, so they cannot override `==`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Equality {
    magnitude: u64,
    /// The greatest magnitude that is not NaN.
    infinity: u64,
}

impl Equality {
    const BITWISE: Self = Self { magnitude: u64::MAX, infinity: u64::MAX };
}

impl<T: Number> Key for T {
    fn __equality() -> Equality {
        let float = Equality { magnitude: T::MAGNITUDE, infinity: T::HIGHEST.to_word().into() };
        if T::FLOAT { float } else { Equality::BITWISE }
    }

    fn __same(self, other: Self, equality: Equality) -> bool {
        let [magnitude, infinity] =
            [equality.magnitude, equality.infinity].map(WordOf::<T>::truncate);
        let (a, b) = (self.to_word(), other.to_word());
        if size_of::<T>() == 1 {
            return a == b;
        }
        (a == b) & (a & magnitude <= infinity) | ((a | b) & magnitude == WordOf::<T>::ZERO)
    }
}
