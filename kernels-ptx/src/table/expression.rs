//! The kernels that only run with expressions in their holes, and the fragments of the operations.

use super::word;
use crate::expr::Evaluate;
use crate::histogram::{Binner, ByValue, Estimate, Lattice, Narrow, Weighted, Wide};
use crate::image::{Image, ImageOf};
use crate::number::Number;
#[cfg(feature = "half")]
use half::{bf16, f16};

family!($ "expression", "table-expression");

/// The name of each operation on a line, and then its body, with an empty line between two.
#[cfg(not(target_arch = "nvptx64"))]
pub const FRAGMENTS: &str = include_str!("../../ptx/expression/operations.txt");

/// The image of [`Evaluate`].
pub const fn evaluate<K: Number>() -> ImageOf<Evaluate<K>> {
    // SAFETY: only the size of its items matters.
    unsafe { images!("evaluate", T in words => Evaluate<T>)[word::<K>()].serving() }
}

/// A binner whose weighted histogram is built in.
///
/// # Safety
///
/// The image must be that of [`Weighted`] with this binner.
pub unsafe trait Weighs: Binner {
    /// That image.
    const WEIGHTED: Image;
}

/// The image of [`Weighted`].
pub const fn weighted<B: Weighs>() -> ImageOf<Weighted<B>> {
    // SAFETY: the promise of `Weighs`.
    unsafe { B::WEIGHTED.serving() }
}

macro_rules! weighs {
    ($name:literal: $binner:ident for $($ty:ident),*) => {$(
        weighs!(concat!($name, "_", stringify!($ty)) => $binner<$ty>);
    )*};
    ($name:expr => $binner:ty) => {
        // SAFETY: it is made from this binner.
        unsafe impl Weighs for $binner {
            const WEIGHTED: Image = images!(concat!("weighted_", $name) => Weighted<$binner>);
        }
    };
}

weighs!("even_u8" => ByValue<Wide<u8>>);
weighs!("narrow": Narrow for u16, u32, u64);
weighs!("wide": Wide for u16, u32, u64);
weighs!("lattice": Lattice for f32, f64);
weighs!("estimate": Estimate for f32, f64);
#[cfg(feature = "half")]
weighs!("lattice": Lattice for f16, bf16);
#[cfg(feature = "half")]
weighs!("estimate": Estimate for f16, bf16);
