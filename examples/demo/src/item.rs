//! How numbers from the command line apply to each item type.

use anyhow::{Result, ensure};
use warpfold::Is;
use warpfold::histogram::{Level, Sample};
use warpfold_reference::{Exact, Value};

/// An integer if the text is one, so that 64-bit values stay exact; otherwise a float.
pub fn parse_number(text: &str) -> Result<Exact> {
    let number = text.parse().map(Exact::Int).or_else(|_| text.parse().map(Exact::Float))?;
    ensure!(!number.to_f64().is_nan(), "NaN is not a bound");
    Ok(number)
}

pub trait Item: Sample<Wide: Value> + Value + npyz::AutoSerialize {
    type Edge: Level<Self> + Value;

    /// `number` as a bound of a histogram, if it can be one. For a float type it is rounded, as in NumPy.
    fn bound(number: Exact) -> Option<Self::Edge>;

    /// The greatest item that is not above `threshold`, or none if all are.
    fn threshold(threshold: Exact) -> Option<Self>;

    fn above(threshold: Option<Self>) -> Is<Self> {
        threshold.map_or(Is::inside(..), Is::greater_than)
    }
}

macro_rules! items {
    (integers $($ty:ty),*) => {$(
        impl Item for $ty {
            type Edge = i128;

            fn bound(number: Exact) -> Option<i128> {
                let whole = match number {
                    Exact::Int(value) => Some(value),
                    Exact::Float(value) => (value.fract() == 0.0).then_some(value as i128),
                };
                whole.filter(|value| value.unsigned_abs() <= 1 << 94)
            }

            fn threshold(threshold: Exact) -> Option<Self> {
                let floor = match threshold {
                    Exact::Int(value) => value,
                    Exact::Float(value) => value.floor() as i128,
                };
                floor.min(Self::MAX.into()).try_into().ok()
            }
        }
    )*};
    (floats $($ty:ty),*) => {$(
        impl Item for $ty {
            type Edge = Self;

            fn bound(number: Exact) -> Option<Self> {
                Some(number.to_f64() as Self).filter(|bound| bound.is_finite())
            }

            fn threshold(threshold: Exact) -> Option<Self> {
                let rounded = threshold.to_f64() as Self;
                Some(if threshold.to_f64().is_finite() { rounded.min(Self::MAX) } else { rounded })
            }
        }
    )*};
}

items!(integers u8, u16, u32, u64, i8, i16, i32, i64);
items!(floats f32, f64);
