//! The built-in histograms.

use crate::histogram::{
    Binner, ByValue, Cached, Estimate, Histogram, Lattice, Narrow, Private, Search, Sliced, Wide,
};
use crate::image::{Image, ImageOf};
use crate::launch::Kernel;
use crate::tile::Hole;
#[cfg(feature = "half")]
use half::{bf16, f16};

family!($ "histogram", "table-histogram");

/// Bins an array with `B` into the counters `C`.
pub type Binning<B, C, const CHANNELS: usize> =
    Histogram<Hole<<B as Binner>::Sample>, B, C, CHANNELS>;

/// A binner whose histograms are built in.
///
/// # Safety
///
/// The images must be those of [`Binning`] with this binner, for 1 to 4 channels.
pub unsafe trait Histograms: Binner {
    /// With [`Private`] counters.
    const PRIVATE: [Image; 4];
    /// With [`Sliced`] counters, if it can need them.
    const SLICED: Option<[Image; 4]> = None;
    /// With [`Cached`] counters, if it can need them.
    const CACHED: Option<[Image; 4]> = None;
}

/// The images of one binner, with each kind of counters that it can need.
pub type Images<B, const CHANNELS: usize> = (
    Option<ImageOf<Binning<B, Private, CHANNELS>>>,
    Option<ImageOf<Binning<B, Sliced, CHANNELS>>>,
    Option<ImageOf<Binning<B, Cached, CHANNELS>>>,
);

/// The images of `B`.
pub const fn images<B: Histograms, const CHANNELS: usize>() -> Images<B, CHANNELS> {
    const fn typed<K: Kernel>(images: Option<[Image; 4]>, channels: usize) -> Option<ImageOf<K>> {
        match images {
            // SAFETY: the promise of `Histograms`, for the three calls below.
            Some(images) => Some(unsafe { images[channels - 1].serving() }),
            None => None,
        }
    }
    (typed(Some(B::PRIVATE), CHANNELS), typed(B::SLICED, CHANNELS), typed(B::CACHED, CHANNELS))
}

macro_rules! histograms {
    (@channels $name:expr, $binner:ty, $counters:ty) => {[
        images!(concat!("histogram_", $name, "_x1") => Binning<$binner, $counters, 1>),
        images!(concat!("histogram_", $name, "_x2") => Binning<$binner, $counters, 2>),
        images!(concat!("histogram_", $name, "_x3") => Binning<$binner, $counters, 3>),
        images!(concat!("histogram_", $name, "_x4") => Binning<$binner, $counters, 4>),
    ]};
    (@impl $name:expr, $binner:ty, [$($constant:ident $suffix:literal $counters:ty),*]) => {
        // SAFETY: they are made from this binner, in that order.
        unsafe impl Histograms for $binner {
            const PRIVATE: [Image; 4] = histograms!(@channels $name, $binner, Private);
            $(const $constant: Option<[Image; 4]> =
                Some(histograms!(@channels concat!($name, $suffix), $binner, $counters));)*
        }
    };
    ($name:literal: Search for $($ty:ident),*) => {$(
        histograms!(@impl concat!($name, "_", stringify!($ty)), Search<$ty>, [CACHED "_cached" Cached]);
    )*};
    ($name:literal: $binner:ident for $($ty:ident),*) => {$(
        histograms!(@impl concat!($name, "_", stringify!($ty)), $binner<$ty>,
            [SLICED "_sliced" Sliced, CACHED "_cached" Cached]);
    )*};
    ($name:literal: $binner:ty) => {
        histograms!(@impl $name, $binner, []);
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
