//! The built-in kernels. `cargo xtask ptx` writes one file in `ptx/` for each.
//!
//! The lookups run at compile time, so a program links only the kernels it uses. Wherever the result
//! allows it, all types of one size share the kernel of the unsigned integer or the byte array.

use crate::histogram::{
    Binner, ByValue, Cached, Estimate, Histogram, Lattice, Narrow, Private, Search, Wide,
};
use crate::image::instance::*;
use crate::image::{Compiled, Image, kind};
use crate::number::{Bits, Encoding, Number, SumOf};
use crate::ops::{Extreme, Is, Plus};
use crate::reduce::{self, First, FirstAndLast, FirstIndex, Sum};
use bytemuck::Pod;
#[cfg(feature = "half")]
use half::{bf16, f16};

/// The images of a kernel for every combination of its parameters, as nested arrays.
macro_rules! images {
    (@each $name:expr, $parameter:ident, [$($ty:ident),*], $rest:tt) => {
        [$({
            type $parameter = $ty;
            images!(@next concat!($name, "_", stringify!($ty)), $rest)
        }),*]
    };
    (@next $name:expr, ($($rest:tt)*)) => {
        images!($name $($rest)*)
    };
    ($name:expr => $kernel:ty) => {{
        #[cfg(all(target_arch = "nvptx64", feature = "table"))]
        crate::entry!($name, $kernel, 0);
        #[cfg(target_arch = "nvptx64")]
        let ptx = None;
        #[cfg(not(target_arch = "nvptx64"))]
        let ptx = Some(include_str!(concat!("../ptx/", $name, ".ptx")));
        Image::of::<$kernel>($name, ptx)
    }};
    ($name:expr, $parameter:ident in words $($rest:tt)*) => {
        images!(@each $name, $parameter, [u8, u16, u32, u64], ($($rest)*))
    };
    ($name:expr, $parameter:ident in bytes $($rest:tt)*) => {
        images!(@each $name, $parameter, [b1, b2, b4, b8, b12, b16], ($($rest)*))
    };
    ($name:expr, $parameter:ident in $types:tt $($rest:tt)*) => {
        images!(@each $name, $parameter, $types, ($($rest)*))
    };
}

/// Items that are only moved. They have no alignment, as the type they stand in for may have none.
#[allow(non_camel_case_types)]
mod moved {
    pub(super) type b1 = [u8; 1];
    pub(super) type b2 = [u8; 2];
    pub(super) type b4 = [u8; 4];
    pub(super) type b8 = [u8; 8];
    pub(super) type b12 = [u8; 12];
    pub(super) type b16 = [u8; 16];
}
use moved::*;

/// The place of `T` among `words`.
const fn word<T>() -> usize {
    size_of::<T>().ilog2() as usize
}

/// The place of `T` among `bytes`.
const fn bytes<T>() -> usize {
    match size_of::<T>() {
        1 | 2 | 4 | 8 => word::<T>(),
        12 => 4,
        16 => 5,
        _ => panic!(
            "the built-in kernels move items of 1, 2, 4, 8, 12 or 16 bytes; for another size, name \
             `SelectFlaggedIf` with a predicate of your own, or `SelectUniqueByKey` with a key type of your \
             own, in `warpfold::kernels!`; a partition needs `PartitionIf`"
        ),
    }
}

/// The place of `T` among the integers by size, then `f32` and `f64`.
const fn addend<T: Bits>() -> usize {
    word::<T>() + if T::FLOAT { 2 } else { 0 }
}

macro_rules! built_in {
    ($(impl<$($generic:ident: $bound:path),*> $kind:ident<$($argument:ty),*> for $function:ty = $image:expr;)*) => {$(
        // SAFETY: each image is that of this kind over types of the same sizes, which behave the same.
        unsafe impl<$($generic: $bound),*> Compiled<kind::$kind, $($argument),*> for $function {
            const IMAGE: Image = $image;
        }
    )*};
}

const SELECT_IF: [Image; 4] = images!("select_if", T in words => SelectIf<T, Is<T>>);
const FLAGGED_IF: [[Image; 6]; 4] =
    images!("flagged_if", F in words, T in bytes => SelectFlaggedIf<T, F, Is<F>>);
const INDICES: [Image; 4] = images!("indices", T in words => SelectIndices<T, Is<T>>);
const UNIQUE: [Image; 4] = images!("unique", K in words => SelectUnique<K>);
const UNIQUE_BY_KEY: [[Image; 6]; 4] =
    images!("unique_by_key", K in words, V in bytes => SelectUniqueByKey<K, V>);
const PARTITION_IF: [Image; 4] = images!("partition_if", T in words => PartitionIf<T, Is<T>>);
const PARTITION_FLAGGED: [Image; 6] =
    images!("partition_flagged", T in bytes => PartitionFlaggedIf<T, u8, Is<u8>>);
const COUNT_IF: [Image; 4] = images!("count_if", T in words => CountIf<T, Is<T>>);
const REDUCE_PLUS: [Image; 6] =
    images!("reduce_plus", T in [u8, u16, u32, u64, f32, f64] => Reduce<T, Plus>);
const REDUCE_EXTREME: [Image; 4] = images!("reduce_extreme", T in words => Reduce<T, Extreme<T>>);
const PLUS_BY_KEY: [[Image; 6]; 4] = images!("plus_by_key", K in words, V in [u8, u16, u32, u64, f32, f64] => ReduceByKey<K, V, Plus>);
const EXTREME_BY_KEY: [[Image; 4]; 4] =
    images!("extreme_by_key", K in words, V in words => ReduceByKey<K, V, Extreme<V>>);

built_in! {
    impl<T: Number> SelectIf<T> for Is<T> = SELECT_IF[word::<T>()];
    impl<T: Pod, F: Number> SelectFlaggedIf<T, F> for Is<F> = FLAGGED_IF[word::<F>()][bytes::<T>()];
    impl<T: Number> SelectIndices<T> for Is<T> = INDICES[word::<T>()];
    impl<K: Number> SelectUnique<K> for K = UNIQUE[word::<K>()];
    impl<K: Number, V: Pod> SelectUniqueByKey<K, V> for K = UNIQUE_BY_KEY[word::<K>()][bytes::<V>()];
    impl<T: Number> PartitionIf<T> for Is<T> = PARTITION_IF[word::<T>()];
    impl<T: Number> CountIf<T> for Is<T> = COUNT_IF[word::<T>()];
    impl<T: SumOf<T>> Reduce<T> for Plus = REDUCE_PLUS[addend::<T>()];
    impl<T: Number> Reduce<T> for Extreme<T> = REDUCE_EXTREME[word::<T>()];
    impl<K: Number, V: SumOf<V>> ReduceByKey<K, V> for Plus =
        PLUS_BY_KEY[word::<K>()][addend::<V>()];
    impl<K: Number, V: Number> ReduceByKey<K, V> for Extreme<V> =
        EXTREME_BY_KEY[word::<K>()][word::<V>()];
}

/// Partition of `T` by byte flags.
pub const fn partition_flagged<T>() -> Image {
    PARTITION_FLAGGED[bytes::<T>()]
}

type WideSum<T> = reduce::Reduce<Sum<T, <T as Number>::Wide>>;

/// The sum of `T` as an `S`.
pub const fn sum<T: Number, S: SumOf<T>>() -> Image {
    if size_of::<T>() == size_of::<S>() {
        return images!("sum", T in [u8, u16, u32, u64, f32, f64] => reduce::Reduce<Sum<T, T>>)
            [addend::<T>()];
    }
    match T::ENCODING {
        Encoding::Unsigned => images!("wide_sum", T in [u8, u16, u32] => WideSum<T>)[word::<T>()],
        Encoding::Signed => images!("wide_sum", T in [i8, i16, i32] => WideSum<T>)[word::<T>()],
        #[cfg(feature = "half")]
        Encoding::F16 => images!("wide_sum_f16" => WideSum<f16>),
        #[cfg(feature = "half")]
        Encoding::Bf16 => images!("wide_sum_bf16" => WideSum<bf16>),
        _ => images!("wide_sum_f32" => WideSum<f32>),
    }
}

/// The minimum or maximum of `T`.
pub const fn first<T>() -> Image {
    images!("extreme", T in words => reduce::Reduce<First<T>>)[word::<T>()]
}

/// The minimum and maximum of `T`.
pub const fn first_and_last<T>() -> Image {
    images!("min_max", T in words => reduce::Reduce<FirstAndLast<T>>)[word::<T>()]
}

/// The index of the minimum or maximum of `T`.
pub const fn first_index<T>() -> Image {
    images!("arg_extreme", T in words => reduce::Reduce<FirstIndex<T>>)[word::<T>()]
}

/// A binner whose histograms are built in, for 1 to 4 channels.
pub trait Histograms: Binner {
    /// With [`Private`] counters.
    const PRIVATE: [Image; 4];
    /// With [`Cached`] counters; none for a binner whose slots always fit.
    const CACHED: Option<[Image; 4]>;
}

macro_rules! histograms {
    (@channels $name:expr, $binner:ty, $counters:ty) => {[
        images!(concat!("histogram_", $name, "_x1") => Histogram<$binner, $counters, 1>),
        images!(concat!("histogram_", $name, "_x2") => Histogram<$binner, $counters, 2>),
        images!(concat!("histogram_", $name, "_x3") => Histogram<$binner, $counters, 3>),
        images!(concat!("histogram_", $name, "_x4") => Histogram<$binner, $counters, 4>),
    ]};
    (@impl $name:expr, $binner:ty, $cached:expr) => {
        impl Histograms for $binner {
            const PRIVATE: [Image; 4] = histograms!(@channels $name, $binner, Private);
            const CACHED: Option<[Image; 4]> = $cached;
        }
    };
    ($name:literal: $binner:ident for $($ty:ident),*) => {$(
        histograms!(@impl concat!($name, "_", stringify!($ty)), $binner<$ty>,
            Some(histograms!(@channels concat!($name, "_", stringify!($ty), "_cached"), $binner<$ty>, Cached)));
    )*};
    ($name:literal: $binner:ty) => {
        histograms!(@impl $name, $binner, None);
    };
}

histograms!("even_u8": ByValue<Wide<u8>>);
histograms!("search_u8": ByValue<Search<u8>>);
histograms!("narrow": Narrow for u16, u32, u64);
histograms!("wide": Wide for u16, u32, u64);
histograms!("search": Search for u16, u32, u64);
histograms!("lattice": Lattice for f32, f64);
histograms!("estimate": Estimate for f32, f64);
#[cfg(feature = "half")]
histograms!("lattice": Lattice for f16, bf16);
#[cfg(feature = "half")]
histograms!("estimate": Estimate for f16, bf16);
