//! The built-in kernels, by family. `cargo xtask ptx` writes one file in `ptx/` for each.
//!
//! The lookups run at compile time, so a program links only the kernels it uses. Wherever the result allows it, all
//! types of one size share the kernel of the unsigned integer or the byte array.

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
    ($name:expr => $kernel:ty) => {
        image!($name, $kernel)
    };
    ($name:expr, $parameter:ident in words $($rest:tt)*) => {
        images!(@each $name, $parameter, [u8, u16, u32, u64], ($($rest)*))
    };
    ($name:expr, $parameter:ident in addends $($rest:tt)*) => {
        images!(@each $name, $parameter, [u8, u16, u32, u64, f32, f64], ($($rest)*))
    };
    ($name:expr, $parameter:ident in keys $($rest:tt)*) => {{
        #[cfg(feature = "half")]
        use half::f16;
        #[cfg(feature = "half")]
        let images = images!(@each $name, $parameter, [u8, u16, u32, u64, f32, f64, f16], ($($rest)*));
        #[cfg(not(feature = "half"))]
        let images = images!($name, $parameter in addends $($rest)*);
        images
    }};
    ($name:expr, $parameter:ident in bytes $($rest:tt)*) => {
        images!(@each $name, $parameter, [b1, b2, b4, b8, b12, b16], ($($rest)*))
    };
    ($name:expr, $parameter:ident in $types:tt $($rest:tt)*) => {
        images!(@each $name, $parameter, $types, ($($rest)*))
    };
}

/// The image of a sum of `$item` into `$sum`, where `$kernel<T, S>` is the kernel that sums a `T` into an `S`.
macro_rules! sum_image {
    ($name:literal, $kernel:ident, $item:ty, $sum:ty) => {{
        use crate::number::{Bits, Encoding, Number};
        type Wide<T> = $kernel<T, <T as Number>::Wide>;
        match <$item>::ENCODING {
            _ if size_of::<$item>() == size_of::<$sum>() => {
                images!($name, T in addends => $kernel<T, T>)[addend::<$item>()]
            }
            Encoding::Unsigned => images!(concat!("wide_", $name), T in [u8, u16, u32] => Wide<T>)[word::<$item>()],
            Encoding::Signed => images!(concat!("wide_", $name), T in [i8, i16, i32] => Wide<T>)[word::<$item>()],
            #[cfg(feature = "half")]
            Encoding::F16 => images!(concat!("wide_", $name, "_f16") => Wide<half::f16>),
            #[cfg(feature = "half")]
            Encoding::Bf16 => images!(concat!("wide_", $name, "_bf16") => Wide<half::bf16>),
            _ => images!(concat!("wide_", $name, "_f32") => Wide<f32>),
        }
    }};
}

/// Gives built-in types and functions their images of a kind.
macro_rules! built_in {
    ($(impl<$($generic:ident: $bound:path),*> $kind:ident<$($argument:ty),*> for $owner:ty = $($image:expr),+ $(=> records $records:expr)?;)*) => {$(
        // SAFETY: each image is that of this kind over types of the same sizes, which behave the same.
        unsafe impl<$($generic: $bound),*> crate::image::Compiled<crate::kinds::kind::$kind, $($argument),*> for $owner {
            const __IMAGES: &'static [crate::image::Image] = &[$($image),+];
            $(const __MOVES_RECORDS: bool = $records;)?
        }
    )*};
}

/// Says where the PTX of the images that follow lies, and which feature has a device build emit them.
macro_rules! family {
    ($d:tt $folder:literal, $feature:literal) => {
        macro_rules! image {
            ($d name:expr, $d kernel:ty) => {{
                #[cfg(all(target_arch = "nvptx64", feature = $feature))]
                crate::entry!($d name, $d kernel, 0);
                #[cfg(target_arch = "nvptx64")]
                let ptx = None;
                #[cfg(not(target_arch = "nvptx64"))]
                let ptx = Some(include_str!(concat!("../../ptx/", $folder, "/", $d name, ".ptx")));
                crate::image::Image::of::<$d kernel>($d name, ptx)
            }};
        }
    };
}

pub mod expression;
pub mod histogram;
pub mod merge;
pub mod reduce;
pub mod runs;
pub mod scan;
pub mod segmented;
pub mod segmented_scan;
pub mod segmented_sort;
pub mod select;
pub mod sort;
pub mod top_k;
pub mod transform;

use crate::number::Bits;

/// The place of `T` among `words`.
const fn word<T>() -> usize {
    size_of::<T>().ilog2() as usize
}

/// The place of `T` among `addends`: the integers by size, then `f32` and `f64`.
const fn addend<T: Bits>() -> usize {
    word::<T>() + if T::FLOAT { 2 } else { 0 }
}

/// The place of `T` among `keys`: the `addends`, and then the 16-bit floats.
const fn key<T: Bits>() -> usize {
    if T::FLOAT && size_of::<T>() == 2 { 6 } else { addend::<T>() }
}
