//! The built-in differences, gathers and scatters.

use super::{addend, key, word};
use crate::image::{Image, ImageOf};
use crate::number::{Bits, Number, SumOf};
use crate::ops::{Extreme, Plus, Reducer};
use crate::transform::{Combine, Difference, Gather, Scatter};

family!($ "transform", "table-transform");

/// The image of [`Difference`].
pub const fn difference<K: Number>() -> ImageOf<Difference<K>> {
    let image = match K::ENCODING {
        #[cfg(feature = "half")]
        crate::number::Encoding::Bf16 => images!("difference_bf16" => Difference<half::bf16>),
        _ => images!("difference", T in keys => Difference<T>)[key::<K>()],
    };
    // SAFETY: integers of one size wrap the same way, and each float has an image of its own.
    unsafe { image.serving() }
}

/// The place of `I` among `[u32, u64]`.
const fn index<I>() -> usize {
    word::<I>() - 2
}

/// The image of [`Gather`].
pub const fn gather<K: Number + Into<u64>>() -> ImageOf<Gather<K>> {
    // SAFETY: only the unsigned integers convert to `u64`.
    unsafe { images!("gather", I in [u32, u64] => Gather<I>)[index::<K>()].serving() }
}

/// The image of [`Scatter`].
pub const fn scatter<K: Number + Into<u64>>() -> ImageOf<Scatter<K>> {
    // SAFETY: as above.
    unsafe { images!("scatter", I in [u32, u64] => Scatter<I>)[index::<K>()].serving() }
}

/// What a scatter can combine items of type `T` with: [`Plus`] or an [`Extreme`]. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a scatter combines `{T}` with `Plus` or `Extreme<{T}>`, not with `{Self}`"
)]
pub trait Combiner<T>: Reducer<T> + sealed::Images<T> {}

mod sealed {
    pub trait Images<T> {
        /// Those of `Combine`, for indices of 32 and of 64 bits.
        const __COMBINE: [super::Image; 2];
    }
}

impl<V: SumOf<V>> Combiner<V> for Plus {}

impl<V: SumOf<V>> sealed::Images<V> for Plus {
    const __COMBINE: [Image; 2] = images!("scatter_plus", T in addends, I in [u32, u64] => Combine<I, T, Plus>)
        [addend::<V>()];
}

impl<V: Number> Combiner<V> for Extreme<V> {}

impl<V: Number> sealed::Images<V> for Extreme<V> {
    const __COMBINE: [Image; 2] = images!("scatter_extreme", T in words, I in [u32, u64] => Combine<I, T, Extreme<T>>)
        [word::<V>()];
}

/// The image of [`Combine`].
pub const fn combine<K: Number + Into<u64> + Eq, V: Number, R: Combiner<V>>()
-> ImageOf<Combine<K, V, R>> {
    // SAFETY: integers of one size wrap the same way, and an extreme's order says at run time what the bits mean.
    unsafe { R::__COMBINE[index::<K>()].serving() }
}
