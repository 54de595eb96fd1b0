//! The types that can be binned, their bounds, and the binners that serve each.

use crate::{Error, Number, Result};
use std::fmt::Debug;
use std::ops::{Range, RangeInclusive};
use warpfold_kernels::histogram::{
    ByValue, Estimate, FloatBins, IntegerBins, Lattice, Narrow, Search, Wide,
};
use warpfold_kernels::number::{Float, WordOf};
use warpfold_kernels::ops::Order;
use warpfold_kernels::table::expression::Weighs;
use warpfold_kernels::table::histogram::Histograms;

/// A type that can be binned. Each [`Number`] type is one, but generic code has to name this bound. This trait
/// is sealed.
pub trait Sample: Binning + Level<Self> + Number {}

/// A bound or an edge for samples of type `T`. This trait is sealed.
///
/// For integer samples it is any integer type, so `0..256` serves `u8`. For floats it is the sample type
/// itself, or `f32` for the 16-bit ones.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot bound the bins of `{T}` samples",
    note = "integer samples take integer bounds, and float samples float bounds, as in `0.0..10.0`"
)]
pub trait Level<T: Sample>: Copy + Debug + Exact<T> {}

/// The range of an even histogram: `lo..hi` or `lo..=hi` of a [`Level`]. This trait is sealed.
///
/// `lo..hi` leaves out `hi`. For integers `lo..=hi` means `lo..hi + 1`. For floats it closes the last bin as
/// NumPy does, and `x..=x` counts `x` in bin 0. Float bounds must be finite, and integer bounds within ±2^94.
pub trait BinRange<T: Sample>: Debug + Bounds<T> {}

pub trait Exact<T: Binning> {
    fn __exact(self) -> T::__Bound;
}

pub trait Bounds<T: Binning> {
    /// The two bounds, and whether the upper one is included.
    fn __bounds(&self) -> (T::__Bound, T::__Bound, bool);
}

impl<T: Sample, L: Level<T>> BinRange<T> for Range<L> {}
impl<T: Sample, L: Level<T>> Bounds<T> for Range<L> {
    fn __bounds(&self) -> (T::__Bound, T::__Bound, bool) {
        (self.start.__exact(), self.end.__exact(), false)
    }
}

impl<T: Sample, L: Level<T>> BinRange<T> for RangeInclusive<L> {}
impl<T: Sample, L: Level<T>> Bounds<T> for RangeInclusive<L> {
    fn __bounds(&self) -> (T::__Bound, T::__Bound, bool) {
        (self.start().__exact(), self.end().__exact(), true)
    }
}

/// Its items, like those above, are in scope in users' generic code, so they have names that no user will pick.
pub trait Binning: Number {
    /// Holds every value of the type, and every level.
    type __Bound: Copy + PartialOrd + Debug;
    type __Even: Weighing;
    /// The unsigned type of the same size.
    type __Unsigned: Number<__Word = WordOf<Self>>;
    type __Search: Histograms;

    /// Even bins over a range that is not empty, or none if the type has no value in it. The error says what
    /// the range must be.
    fn __even(
        lo: Self::__Bound,
        hi: Self::__Bound,
        closed: bool,
        bins: u32,
    ) -> Result<Option<Self::__Even>, &'static str>;

    /// The least value that is not below `bound`, which is not NaN. For a float zero that is -0.0.
    fn __first_from(bound: Self::__Bound) -> Option<Self>;

    fn __search(search: Search<Self::__Unsigned>) -> Self::__Search;
}

/// Checks `range` and makes its bins.
pub(super) fn even_bins<T: Sample>(
    argument: &'static str,
    range: &impl BinRange<T>,
    bins: usize,
) -> Result<Option<T::__Even>> {
    let (lo, hi, closed) = range.__bounds();
    let even = match lo.partial_cmp(&hi) {
        None => Err("a range with no NaN bound"),
        Some(order) if order.is_gt() => Err("a rising range, not a reversed one"),
        Some(order) if order.is_eq() && !closed => Err("a range that is not empty"),
        Some(_) => T::__even(lo, hi, closed, bins as u32),
    };
    even.map_err(|needed| Error::invalid(argument, range, needed))
}

/// Bins that a fast binner may be able to serve, and a general one always can.
pub trait Tiers: Copy + 'static {
    type Fast: Histograms;
    type General: Histograms;
    /// Whether the two differ.
    const HAS_FAST: bool = true;

    fn fast(&self) -> Option<Self::Fast>;
    fn general(&self) -> Self::General;

    /// The bin that the binners call 0.
    fn first_bin(&self) -> u32 {
        0
    }
}

/// Bins that a weighted histogram can have.
pub trait Weighing: Tiers<Fast: Weighs, General: Weighs> {}

impl<H: Tiers<Fast: Weighs, General: Weighs>> Weighing for H {}

impl Tiers for IntegerBins<u8> {
    type Fast = Self::General;
    type General = ByValue<Wide<u8>>;
    const HAS_FAST: bool = false;

    fn fast(&self) -> Option<Self::Fast> {
        None
    }

    fn general(&self) -> Self::General {
        ByValue(self.wide())
    }

    fn first_bin(&self) -> u32 {
        self.first_bin
    }
}

macro_rules! wider_tiers {
    ($($unsigned:ty),*) => {$(
        impl Tiers for IntegerBins<$unsigned> {
            type Fast = Narrow<$unsigned>;
            type General = Wide<$unsigned>;

            fn fast(&self) -> Option<Self::Fast> { self.narrow() }
            fn general(&self) -> Self::General { self.wide() }
            fn first_bin(&self) -> u32 { self.first_bin }
        }
    )*};
}
wider_tiers!(u16, u32, u64);

impl<T: Float> Tiers for FloatBins<T>
where
    Lattice<T>: Histograms,
    Estimate<T>: Histograms,
{
    type Fast = Lattice<T>;
    type General = Estimate<T>;

    fn fast(&self) -> Option<Lattice<T>> {
        self.lattice()
    }

    fn general(&self) -> Estimate<T> {
        self.estimate()
    }
}

macro_rules! integers {
    ($($ty:ty: $unsigned:ty, $search:ty, $wrap:expr;)*) => {$(
        impl Sample for $ty {}

        impl Binning for $ty {
            type __Bound = i128;
            type __Even = IntegerBins<$unsigned>;
            type __Unsigned = $unsigned;
            type __Search = $search;

            fn __even(lo: i128, hi: i128, closed: bool, bins: u32) -> Result<Option<Self::__Even>, &'static str> {
                if lo < -Self::__Even::MAX_BOUND || hi > Self::__Even::MAX_BOUND {
                    return Err("within ±2^94");
                }
                Ok(IntegerBins::new(lo, hi + i128::from(closed), bins, Self::MIN.into(), Self::MAX.into()))
            }

            fn __first_from(bound: i128) -> Option<Self> { bound.max(Self::MIN.into()).try_into().ok() }

            fn __search(search: Search<$unsigned>) -> $search { $wrap(search) }
        }

        integers!(@levels $ty: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, i128);
    )*};
    (@levels $ty:ty: $($level:ty),*) => {$(
        impl Level<$ty> for $level {}

        impl Exact<$ty> for $level {
            fn __exact(self) -> i128 { self as i128 }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ty: $native:ty, $unsigned:ty, $round:expr;)*) => {$(
        impl Sample for $ty {}
        impl Level<$ty> for $ty {}

        impl Exact<$ty> for $ty {
            fn __exact(self) -> $native { self.widen() }
        }

        impl Binning for $ty {
            type __Bound = $native;
            type __Even = FloatBins<Self>;
            type __Unsigned = $unsigned;
            type __Search = Search<$unsigned>;

            fn __even(lo: $native, hi: $native, closed: bool, bins: u32) -> Result<Option<Self::__Even>, &'static str> {
                if lo.is_infinite() || hi.is_infinite() {
                    return Err("a finite range, not an infinite one");
                }
                Ok(Some(FloatBins { lo, hi, last: if closed { hi } else { hi.next_down() }, bins }))
            }

            fn __first_from(bound: $native) -> Option<Self> {
                let (nearest, order): (Self, _) = ($round(bound), Order::<Self>::rising());
                let next = || order.any_value(order.ordered_bits(nearest) + 1);
                let first = if nearest.widen() < bound { next() } else { nearest };
                Some(if first.widen() == 0.0 { $round(-0.0) } else { first })
            }

            fn __search(search: Search<$unsigned>) -> Self::__Search { search }
        }
    )*};
}

integers! {
    u8: u8, ByValue<Search<u8>>, ByValue;
    i8: u8, ByValue<Search<u8>>, ByValue;
    u16: u16, Search<u16>, Search::from;
    i16: u16, Search<u16>, Search::from;
    u32: u32, Search<u32>, Search::from;
    i32: u32, Search<u32>, Search::from;
    u64: u64, Search<u64>, Search::from;
    i64: u64, Search<u64>, Search::from;
}

floats! {
    f32: f32, u32, f32::from;
    f64: f64, u64, f64::from;
}

#[cfg(feature = "half")]
floats! {
    half::f16: f32, u16, half::f16::from_f32;
    half::bf16: f32, u16, half::bf16::from_f32;
}

#[cfg(feature = "half")]
macro_rules! f32_levels {
    ($($ty:ty),*) => {$(
        impl Level<$ty> for f32 {}

        impl Exact<$ty> for f32 {
            fn __exact(self) -> Self { self }
        }
    )*};
}
#[cfg(feature = "half")]
f32_levels!(half::f16, half::bf16);
