//! The benchmark's inputs.

use half::{bf16, f16};
use rayon::prelude::*;
use warpfold::histogram::{Level, Sample};
use warpfold_reference::Value;

/// An item type of the benchmark.
pub trait Item: Sample + Value {
    const NAME: &str;
    /// One more than the greatest integer that a cell may ask this type to hold.
    const END: f64;
    type Edge: Level<Self> + Value;

    /// Rounded toward zero for an integer.
    fn from_f64(value: f64) -> Self;
    fn edge(value: f64) -> Self::Edge;
}

macro_rules! items {
    ($($ty:ident, $edge:ty, $end:expr, $convert:expr;)*) => {$(
        impl Item for $ty {
            const NAME: &str = stringify!($ty);
            const END: f64 = $end;
            type Edge = $edge;

            fn from_f64(value: f64) -> Self { $convert(value) }
            fn edge(value: f64) -> $edge { value as $edge }
        }
    )*};
}

items! {
    u8, i64, 256.0, |x| x as u8;
    i8, i64, 128.0, |x| x as i8;
    i16, i64, 32768.0, |x| x as i16;
    u16, i64, 65536.0, |x| x as u16;
    i32, i64, f64::MAX, |x| x as i32;
    u32, i64, f64::MAX, |x| x as u32;
    i64, i64, f64::MAX, |x| x as i64;
    u64, i64, f64::MAX, |x| x as u64;
    f16, f32, f64::MAX, f16::from_f64;
    bf16, f32, f64::MAX, bf16::from_f64;
    f32, f32, f64::MAX, |x| x as f32;
    f64, f64, f64::MAX, |x| x;
}

/// Draw `index` of SplitMix64.
pub fn random(index: u64) -> u64 {
    let mix = |x: u64, shift: u32, factor: u64| (x ^ x >> shift).wrapping_mul(factor);
    let state = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mix(mix(mix(state, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb), 31, 1)
}

pub fn generate<T: Send>(len: usize, item: impl Fn(u64) -> T + Sync) -> Vec<T> {
    (0..len).into_par_iter().map(|index| item(index as u64)).collect()
}

/// Draw `index`, uniform over as much of `0..end` as the type holds.
pub fn uniform<T: Item>(index: u64, end: f64) -> T {
    T::from_f64((random(index) >> 11) as f64 / (1_u64 << 53) as f64 * end.min(T::END))
}

/// CUB's entropy 0.201: the bitwise AND of five uniform draws.
pub fn skewed<T: Item>(index: u64, end: f64) -> T {
    let mut item = uniform::<T>(5 * index, end);
    for draw in (1..5).map(|draw| uniform::<T>(5 * index + draw, end)) {
        bytemuck::bytes_of_mut(&mut item)
            .iter_mut()
            .zip(bytemuck::bytes_of(&draw))
            .for_each(|(byte, other)| *byte &= other);
    }
    item
}
