//! Keys that a user's function makes of an item: numbers, and tuples of them.

use super::{KeyOrder, SortOrder};
use crate::number::Number;
use bytemuck::Pod;
use core::cmp::Reverse;

/// Gives an item the key that it is sorted by.
///
/// The value is the function's run-time state, at most 1 KiB.
pub trait KeyOf<T>: Pod {
    /// A number, or a tuple of them for SQL's `ORDER BY a, b`.
    type Key: RadixKey;

    /// The key of `item`.
    fn key(&self, item: T) -> Self::Key;
}

/// A key of up to 128 bits: a [`Number`], `u128`, `i128`, a [`Reverse`] of a key, or a tuple of two to four keys, of which
/// the first matters most. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key for a radix sort",
    note = "use a number, or a tuple of numbers; `DeviceMergeSort` sorts by any comparison"
)]
pub trait RadixKey: sealed::Fields {}

impl<K: sealed::Fields> RadixKey for K {}

mod sealed {
    use super::SortOrder;

    /// Users' generic code has these in scope, so they have names that no user will pick.
    pub trait Fields {
        const __BITS: u32;

        /// The ordered bits of the fields, one after the other.
        fn __ordered_bits(self, order: SortOrder) -> u128;
    }
}
use sealed::Fields;

impl<T: Number> Fields for T {
    const __BITS: u32 = KeyOrder::<T>::BITS;

    #[inline(always)]
    fn __ordered_bits(self, order: SortOrder) -> u128 {
        Into::<u64>::into(KeyOrder::from(order).ordered_bits(self)).into()
    }
}

macro_rules! widest {
    ($($ty:ty),*) => {$(
        impl Fields for $ty {
            const __BITS: u32 = 128;

            #[inline(always)]
            fn __ordered_bits(self, order: SortOrder) -> u128 {
                (if order.is_descending { !self } else { self } ^ Self::MIN) as u128
            }
        }
    )*};
}
widest!(u128, i128);

impl<K: Fields> Fields for Reverse<K> {
    const __BITS: u32 = K::__BITS;

    #[inline(always)]
    fn __ordered_bits(self, order: SortOrder) -> u128 {
        self.0.__ordered_bits(SortOrder { is_descending: !order.is_descending, ..order })
    }
}

macro_rules! tuples {
    ($(($($field:ident $at:tt),*))*) => {$(
        impl<$($field: Fields),*> Fields for ($($field,)*) {
            const __BITS: u32 = 0 $(+ $field::__BITS)*;

            #[inline(always)]
            fn __ordered_bits(self, order: SortOrder) -> u128 {
                let bits = 0_u128;
                $(let bits = bits.unbounded_shl($field::__BITS) | self.$at.__ordered_bits(order);)*
                bits
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
