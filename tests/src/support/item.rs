//! The built-in types, as the tests make values of them.

use bytemuck::Pod;
use half::{bf16, f16};
use warpfold::histogram::{Level, Sample};
use warpfold_reference::{Exact, Sum, Value};

pub trait Item: Sample + Value {
    /// The least and the greatest value, which for a float are the infinities.
    const ENDS: [Self; 2];
    type Edge: Level<Self> + Value + Nearest;

    fn near(value: Exact) -> Self;

    /// The value whose bits are `steps` further.
    fn step(self, steps: i64) -> Self {
        let mut bits = [0; 8];
        bits[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(&self));
        Self::from_low_bits(i64::from_le_bytes(bits).wrapping_add(steps) as u64)
    }

    fn from_low_bits(bits: u64) -> Self {
        bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<Self>()])
    }

    fn indices(indices: &[usize]) -> Vec<Self> {
        indices.iter().map(|&index| Self::from_low_bits(index as u64)).collect()
    }

    /// A zero, an end of the type or a neighbour of those: subnormals, NaNs and the greatest finite values.
    fn special(rng: &mut fastrand::Rng) -> Self {
        let sign = Self::from_low_bits(1 << (8 * size_of::<Self>() - 1));
        [Self::zeroed(), sign, Self::ENDS[0], Self::ENDS[1]][rng.usize(..4)]
            .step([0, 0, 1, -1][rng.usize(..4)])
    }
}

pub trait Nearest {
    fn nearest(value: Exact) -> Self;
}

impl Nearest for i128 {
    fn nearest(value: Exact) -> Self {
        match value {
            Exact::Int(value) => value,
            Exact::Float(value) => value as Self,
        }
    }
}

impl Nearest for f32 {
    fn nearest(value: Exact) -> Self {
        value.to_f64() as Self
    }
}

impl Nearest for f64 {
    fn nearest(value: Exact) -> Self {
        value.to_f64()
    }
}

macro_rules! items {
    (integers $($ty:ty),*) => {$(
        impl Item for $ty {
            const ENDS: [Self; 2] = [Self::MIN, Self::MAX];
            type Edge = i128;

            fn near(value: Exact) -> Self {
                i128::nearest(value).clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }
        }
    )*};
    (floats $($ty:ty: $edge:ty = $convert:expr),*) => {$(
        impl Item for $ty {
            const ENDS: [Self; 2] = [Self::NEG_INFINITY, Self::INFINITY];
            type Edge = $edge;

            fn near(value: Exact) -> Self {
                $convert(value.to_f64())
            }
        }
    )*};
}

items!(integers u8, i8, u16, i16, u32, i32, u64, i64);
items!(floats f16: f32 = f16::from_f64, bf16: f32 = bf16::from_f64, f32: f32 = |x| x as f32, f64: f64 = |x| x);

/// Asserts that two slices have the same bits.
#[track_caller]
pub fn same<T: Pod>(got: &[T], expected: &[T]) {
    same_bytes(bytemuck::cast_slice(got), bytemuck::cast_slice(expected), size_of::<T>());
}

/// Asserts that two values have the same bits, or are both NaN.
#[track_caller]
pub fn same_value<T: Item>(got: Option<T>, expected: Option<T>) {
    if !(got.is_some_and(T::is_nan) && expected.is_some_and(T::is_nan)) {
        same(got.as_slice(), expected.as_slice());
    }
}

#[track_caller]
fn same_bytes(got: &[u8], expected: &[u8], size: usize) {
    assert_eq!(got.len() / size, expected.len() / size, "the lengths differ");
    if got != expected {
        let (index, (got, expected)) = got
            .chunks(size)
            .zip(expected.chunks(size))
            .enumerate()
            .find(|(_, (a, b))| a != b)
            .unwrap();
        panic!("item {index} has the bytes {got:?}, not {expected:?}");
    }
}

/// Asserts that each sum is within the accuracy that is promised.
#[track_caller]
pub fn are_sums<S: Value + std::fmt::Debug>(got: &[S], expected: &[Sum]) {
    assert_eq!(got.len(), expected.len(), "the lengths differ");
    if let Some(index) = (0..got.len()).find(|&index| !expected[index].matches(got[index])) {
        panic!("item {index} is {:?}, not {:?}", got[index], expected[index]);
    }
}
