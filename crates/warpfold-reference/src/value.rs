//! Numbers of any built-in type, without loss.

use num_bigint::BigInt;
use num_traits::float::FloatCore;

/// An integer or a float. Only two of the same kind are ever compared.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Exact {
    /// An integer.
    Int(i128),
    /// A float.
    Float(f64),
}

impl Exact {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// A finite value as an integer: floats in units of 2^-1075, of which every one is a multiple.
    pub(crate) fn to_big(self) -> BigInt {
        match self {
            Self::Int(value) => value.into(),
            Self::Float(value) => {
                let (mantissa, exponent, sign) = value.integer_decode();
                (BigInt::from(mantissa) * sign) << (exponent + 1075)
            }
        }
    }
}

/// A built-in item type.
pub trait Value: Copy + PartialOrd + Send + Sync {
    /// The same value.
    fn exact(self) -> Exact;

    /// Whether it is NaN.
    fn is_nan(self) -> bool {
        self.exact().to_f64().is_nan()
    }

    /// Whether it is neither NaN nor infinite.
    fn is_finite(self) -> bool {
        self.exact().to_f64().is_finite()
    }
}

macro_rules! values {
    ($kind:ident: $($ty:ty),*) => {$(
        impl Value for $ty {
            fn exact(self) -> Exact {
                Exact::$kind(self.into())
            }
        }
    )*};
}

values!(Int: u8, u16, u32, u64, i8, i16, i32, i64, i128);
values!(Float: f32, f64, half::f16, half::bf16);
