//! The built-in item types.

use bytemuck::Pod;
use core::fmt::Debug;
use core::ops::{BitAnd, BitOr, BitXor, Not};
use sealed::{Adds, Stored};

/// A built-in item type: the 8- to 64-bit integers, `f32`, `f64` and, with the `half` feature, `f16`
/// and `bf16`. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a built-in number type",
    note = "for types of your own, see `warpfold::kernels!`"
)]
pub trait Number: Stored + PartialOrd + Debug + Send + Sync {
    /// The widest type that this one can be summed into: `i64`, `u64` or `f64`, and `f32` for the
    /// 16-bit floats.
    type Wide: SumOf<Self>;
}

/// A type that items of type `T` can be summed into: `T` itself or [`Number::Wide`]. The 16-bit floats
/// are summed into `f32` only. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be summed into `{Self}`",
    note = "say which type the sum has, as in `let total: i64 = queue.sum(&input)?`: the item type, or `i64`, \
            `u64` or `f64` of the same kind, or `f32` for a 16-bit float",
    note = "for a sum of another kind, as of integers in `f64`, sum the expression `col(&input).cast::<f64>()`"
)]
pub trait SumOf<T>: Number + Adds<T> {}

/// What the bits of a number mean, given its size.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Encoding {
    Unsigned,
    Signed,
    F16,
    Bf16,
    F32,
    F64,
}

/// A supertrait's items are in scope wherever its subtrait is a bound, in users' code too. So these have names
/// that no user will pick.
mod sealed {
    use super::{Encoding, Pod, Word};

    /// See [`Bits`](super::Bits).
    pub trait Stored: Pod {
        type __Word: Word;
        const __ENCODING: Encoding;
        /// The least and the greatest value.
        const __ENDS: [Self; 2];
        fn __to_word(self) -> Self::__Word;
        fn __from_word(word: Self::__Word) -> Self;
    }

    /// The arithmetic behind [`SumOf`](super::SumOf). Integers wrap.
    pub trait Adds<T>: Sized {
        /// Changes nothing that it is added to. For a float that is -0.0.
        const __ZERO: Self;
        fn __add(self, other: Self) -> Self;
        /// The sum of 1 to 16 items.
        fn __sum(items: &[T]) -> Self;
    }
}

/// The register that holds a `T`.
pub type WordOf<T> = <T as Stored>::__Word;

/// How a number is stored.
pub trait Bits: Number {
    /// What its bits mean.
    const ENCODING: Encoding = Self::__ENCODING;
    /// Whether it is a float.
    const FLOAT: bool = !matches!(Self::ENCODING, Encoding::Unsigned | Encoding::Signed);
    /// The bits of a float other than its sign; none for an integer.
    const MAGNITUDE: u64 = if Self::FLOAT { u64::MAX >> (65 - 8 * size_of::<Self>()) } else { 0 };
    /// The least value; minus infinity for a float.
    const LOWEST: Self = Self::__ENDS[0];
    /// The greatest value; infinity for a float.
    const HIGHEST: Self = Self::__ENDS[1];

    /// The value with every bit set.
    // SAFETY: a number is plain data of at most eight bytes.
    const ALL_ONES: Self = unsafe { core::mem::transmute_copy(&u64::MAX) };

    /// The bits, sign-extended whatever the type, so that types of one size can share a kernel.
    fn to_word(self) -> WordOf<Self> {
        self.__to_word()
    }

    /// The number with the low bits of `word`.
    fn from_word(word: WordOf<Self>) -> Self {
        Self::__from_word(word)
    }
}

impl<T: Number> Bits for T {}

/// `left - right`. Integers wrap, and a 16-bit float is computed in `f32`.
#[inline(always)]
pub(crate) fn minus<T: Number>(left: T, right: T) -> T {
    use bytemuck::cast;
    match T::ENCODING {
        Encoding::F32 => cast(cast::<_, f32>(left) - cast::<_, f32>(right)),
        Encoding::F64 => cast(cast::<_, f64>(left) - cast::<_, f64>(right)),
        #[cfg(feature = "half")]
        Encoding::F16 => cast(crate::arch::math::narrow_f16(
            cast::<_, half::f16>(left).widen() - cast::<_, half::f16>(right).widen(),
        )),
        #[cfg(feature = "half")]
        Encoding::Bf16 => cast(half::bf16::from_f32(
            cast::<_, half::bf16>(left).widen() - cast::<_, half::bf16>(right).widen(),
        )),
        _ => T::from_word(left.to_word().minus(right.to_word())),
    }
}

/// `u32` or `u64`.
pub trait Word:
    Pod
    + Ord
    + Debug
    + Send
    + Sync
    + Into<u64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The low bits of `value`.
    fn truncate(value: u64) -> Self;
    /// The wrapping sum.
    fn plus(self, other: Self) -> Self;
    /// The wrapping difference.
    fn minus(self, other: Self) -> Self;
    /// The wrapping product.
    fn times(self, other: Self) -> Self;
    /// The top bit, copied to all bits.
    fn sign(self) -> Self;
}

/// A floating-point sample.
pub trait Float: Number {
    /// `f32` or `f64`, whichever is the narrowest to hold every value.
    type Native: Number + Into<f64>;
    /// The same value.
    fn widen(self) -> Self::Native;
}

macro_rules! words {
    ($($word:ty: $signed:ty),*) => {$(
        impl Word for $word {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            #[inline]
            fn truncate(value: u64) -> Self { value as Self }
            #[inline]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline]
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline]
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            #[inline]
            fn sign(self) -> Self { (self as $signed >> (Self::BITS - 1)) as Self }
        }
    )*};
}
words!(u32: i32, u64: i64);

macro_rules! number {
    ($ty:ty, $signed:ty, $word:ty, $wide:ty, $encoding:ident, $lowest:ident, $highest:ident) => {
        impl Number for $ty {
            type Wide = $wide;
        }

        impl Stored for $ty {
            type __Word = $word;
            const __ENCODING: Encoding = Encoding::$encoding;
            const __ENDS: [Self; 2] = [<$ty>::$lowest, <$ty>::$highest];
            #[inline]
            fn __to_word(self) -> $word {
                bytemuck::cast::<Self, $signed>(self) as $word
            }
            #[inline]
            fn __from_word(word: $word) -> Self {
                bytemuck::cast(word as $signed)
            }
        }
    };
}

/// `$vector` holds the sum of a vector without loss, and is cheaper than `$sum` for narrow items.
macro_rules! integer_sums {
    ($($ty:ty => $vector:ty => $sum:ty),*) => {$(
        impl SumOf<$ty> for $sum {}

        impl Adds<$ty> for $sum {
            const __ZERO: Self = 0;
            #[inline]
            fn __add(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn __sum(items: &[$ty]) -> Self {
                items.iter().fold(0, |sum: $vector, &item| sum.wrapping_add(item.into())) as Self
            }
        }
    )*};
}

macro_rules! float_sums {
    ($($ty:ty => $sum:ty),*) => {$(
        impl SumOf<$ty> for $sum {}

        impl Adds<$ty> for $sum {
            const __ZERO: Self = -0.0;
            #[inline]
            fn __add(self, other: Self) -> Self { self + other }
            #[inline(always)]
            fn __sum(items: &[$ty]) -> Self { items.iter().map(|item| Self::from(item.widen())).sum() }
        }
    )*};
}

macro_rules! float {
    ($ty:ty, $signed:ty, $word:ty, $wide:ty, $encoding:ident, $native:ty, $widen:expr) => {
        number!($ty, $signed, $word, $wide, $encoding, NEG_INFINITY, INFINITY);

        impl Float for $ty {
            type Native = $native;
            #[inline]
            fn widen(self) -> $native {
                $widen(self)
            }
        }
    };
}

number!(u8, i8, u32, u64, Unsigned, MIN, MAX);
number!(u16, i16, u32, u64, Unsigned, MIN, MAX);
number!(u32, i32, u32, u64, Unsigned, MIN, MAX);
number!(u64, i64, u64, u64, Unsigned, MIN, MAX);
number!(i8, i8, u32, i64, Signed, MIN, MAX);
number!(i16, i16, u32, i64, Signed, MIN, MAX);
number!(i32, i32, u32, i64, Signed, MIN, MAX);
number!(i64, i64, u64, i64, Signed, MIN, MAX);
float!(f32, i32, u32, f64, F32, f32, core::convert::identity);
float!(f64, i64, u64, f64, F64, f64, core::convert::identity);

integer_sums!(u8 => u32 => u8, u16 => u32 => u16, u32 => u32 => u32, u64 => u64 => u64);
integer_sums!(i8 => i32 => i8, i16 => i32 => i16, i32 => i32 => i32, i64 => i64 => i64);
integer_sums!(u8 => u32 => u64, u16 => u32 => u64, u32 => u64 => u64);
integer_sums!(i8 => i32 => i64, i16 => i32 => i64, i32 => i64 => i64);
float_sums!(f32 => f32, f32 => f64, f64 => f64);

#[cfg(feature = "half")]
mod sixteen_bit {
    use super::{Adds, Encoding, Float, Number, Stored, SumOf};
    use half::{bf16, f16};

    float!(f16, i16, u32, f32, F16, f32, crate::arch::math::widen_f16);
    float!(bf16, i16, u32, f32, Bf16, f32, |value: bf16| f32::from_bits(
        u32::from(value.to_bits()) << 16
    ));
    float_sums!(f16 => f32, bf16 => f32);
}
