//! The built-in histograms.

use crate::histogram::{
    Binner, ByValue, Cached, Estimate, Histogram, Lattice, Narrow, Private, Search, Wide,
};
use crate::image::{Image, ImageOf};
use crate::memory::Span;
#[cfg(feature = "half")]
use half::{bf16, f16};

family!($ "histogram", "table-histogram");

/// Bins an array with `B` into the counters `C`.
pub type Binning<B, C, const CHANNELS: usize> =
    Histogram<Span<<B as Binner>::Sample>, B, C, CHANNELS>;

/// A binner whose histograms are built in.
///
/// # Safety
///
/// The images must be those of [`Binning`] with this binner, for 1 to 4 channels.
pub unsafe trait Histograms: Binner {
    /// With [`Private`] counters.
    const PRIVATE: [Image; 4];
    /// With [`Cached`] counters; none for a binner whose slots always fit.
    const CACHED: Option<[Image; 4]>;
}

/// The image with [`Private`] counters.
pub const fn private<B: Histograms, const CHANNELS: usize>()
-> ImageOf<Binning<B, Private, CHANNELS>> {
    // SAFETY: the promise of `Histograms`.
    unsafe { B::PRIVATE[CHANNELS - 1].serving() }
}

/// The image with [`Cached`] counters, if the binner can need them.
pub const fn cached<B: Histograms, const CHANNELS: usize>()
-> Option<ImageOf<Binning<B, Cached, CHANNELS>>> {
    match B::CACHED {
        // SAFETY: the promise of `Histograms`.
        Some(images) => Some(unsafe { images[CHANNELS - 1].serving() }),
        None => None,
    }
}

macro_rules! histograms {
    (@channels $name:expr, $binner:ty, $counters:ty) => {[
        images!(concat!("histogram_", $name, "_x1") => Binning<$binner, $counters, 1>),
        images!(concat!("histogram_", $name, "_x2") => Binning<$binner, $counters, 2>),
        images!(concat!("histogram_", $name, "_x3") => Binning<$binner, $counters, 3>),
        images!(concat!("histogram_", $name, "_x4") => Binning<$binner, $counters, 4>),
    ]};
    (@impl $name:expr, $binner:ty, $cached:expr) => {
        // SAFETY: they are made from this binner, in that order.
        unsafe impl Histograms for $binner {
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
