//! What the operations need of a device. They are written over this, so that the tests can run them on warpfold's emulator.

use candle_core::{Shape, Tensor, WithDType};
use half::{bf16, f16};
use warpfold::histogram::Sample;
use warpfold::{Backend, Output, Queue, SumOf, Temp, View};

/// An error of either library.
pub(crate) struct Failure(pub(crate) candle_core::Error);

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl From<candle_core::Error> for Failure {
    fn from(error: candle_core::Error) -> Self {
        Self(error)
    }
}

impl From<warpfold::Error> for Failure {
    fn from(error: warpfold::Error) -> Self {
        Self(candle_core::Error::wrap(error))
    }
}

pub(crate) fn refuse<T>(reason: String) -> Result<T> {
    Err(Failure(candle_core::Error::Msg(reason)))
}

/// Refuses indices or counts that go up to `greatest`, unless they fit in a `u32`.
pub(crate) fn check_u32(what: &str, greatest: usize) -> Result<()> {
    match u32::try_from(greatest) {
        Ok(_) => Ok(()),
        Err(_) => refuse(format!(
            "{what} is {greatest}; it must be below 2^32, as indices and counts are u32"
        )),
    }
}

#[cfg(feature = "cuda")]
use crate::cuda::Stored;
#[cfg(not(feature = "cuda"))]
use std::marker::Copy as Stored;

/// An item type of both libraries.
pub(crate) trait Item: WithDType + Sample + Stored {
    /// What its running sums are kept in.
    type Sum: Item + SumOf<Self>;
}

macro_rules! items {
    ($($ty:ty: $sum:ty),*) => {$(
        impl Item for $ty {
            type Sum = $sum;
        }
    )*};
}
items!(u8: u8, u32: u32, i16: i16, i32: i32, i64: i64, f16: f32, bf16: f32, f32: f32, f64: f64);

/// A tensor's storage, while it is locked for reading.
pub(crate) trait Locked<B, T> {
    fn whole(&self) -> Result<View<'_, B, T>>;
}

/// A queue, and memory that tensors can be made of. All new memory holds anything.
pub(crate) trait Site {
    type Backend: Backend;
    type Array<T: Item>: Output<Self::Backend, T>;

    fn queue(&self) -> &Queue<Self::Backend>;

    fn lock<T: Item>(&self, tensor: &Tensor) -> Result<impl Locked<Self::Backend, T>>;

    fn alloc<T: Item>(&self, len: usize) -> Result<Self::Array<T>>;

    fn temp(&self, bytes: usize) -> Result<impl Temp<Self::Backend>>;

    /// Room for one count.
    fn count(&self) -> Result<impl Output<Self::Backend, u64>>;

    /// The contiguous tensor of this `shape`, which must have as many items as the `array`.
    fn tensor<T: Item>(&self, array: Self::Array<T>, shape: impl Into<Shape>) -> Result<Tensor>;
}
