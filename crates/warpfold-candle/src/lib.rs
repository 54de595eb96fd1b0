//! Sort, top-k, cumulative sums, `nonzero`, `unique` and more for [candle](candle_core)'s CUDA tensors, by [warpfold].
//!
//! ```no_run
//! use candle_core::{D, Device, Tensor};
//! use warpfold_candle::{Direction, TensorExt};
//!
//! let logits = Tensor::randn(0_f32, 1.0, (64, 131_072), &Device::new_cuda(0)?)?;
//! let (best, tokens) = logits.top_k(50, D::Minus1, Direction::Descending)?;
//! let running = best.exp()?.cumulative_sum(D::Minus1)?;
//! # Ok::<(), candle_core::Error>(())
//! ```
//!
//! Enable the feature `cuda`, which enables candle's.
//!
//! - A tensor may be any view: narrowed, transposed or broadcast. Where its rows are not contiguous they are gathered first, by a
//!   kernel that the driver compiles on first use. Results are contiguous.
//! - Its items may be `u8`, `u32`, `i16`, `i32`, `i64`, `f16`, `bf16`, `f32` or `f64`. Indices and counts are `u32`, as candle's are.
//! - Work goes to candle's own stream, in memory from candle's device. Only the calls whose result's shape depends on the data wait,
//!   for that length alone: `nonzero`, `masked_select`, `unique` and `bincount`.
//! - Sorts are stable. The zeros are equal, and NaN comes last unless the order has [`Direction::nan_first`].
//! - There are no gradients, so a call that returns values refuses a tensor that tracks them. `detach` it, or `gather` by the indices.
//! - Anything else, such as a tensor on the CPU, is an error that names the cause.

// Only the tests then have a site to run on.
#![cfg_attr(
    not(any(test, feature = "cuda")),
    allow(dead_code, unused_imports, unused_macros, unused_variables)
)]

#[cfg(feature = "cuda")]
mod cuda;
#[cfg(all(test, not(feature = "cuda")))]
mod emulated;
mod layout;
mod order;
mod pick;
mod site;
mod sums;
#[cfg(test)]
mod tests;

pub use warpfold::{Direction, SortOrder};

use candle_core::shape::Dim;
use candle_core::{DType, Device, Error, Result, Tensor};

/// Which end of the items that equal a needle [`TensorExt::searchsorted`] finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The index of the first.
    Left,
    /// The index after the last.
    Right,
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for candle_core::Tensor {}
}

/// What this crate adds to a [`Tensor`]. This trait is sealed.
pub trait TensorExt: sealed::Sealed {
    /// The values sorted along `dim`, and the index that each had there.
    fn sort(&self, dim: impl Dim, order: impl Into<SortOrder>) -> Result<(Tensor, Tensor)>;

    /// The indices of [`Self::sort`] alone.
    fn argsort(&self, dim: impl Dim, order: impl Into<SortOrder>) -> Result<Tensor>;

    /// The first `k` of [`Self::sort`] along `dim`, which must have that many, without sorting the rest.
    fn top_k(
        &self,
        k: usize,
        dim: impl Dim,
        order: impl Into<SortOrder>,
    ) -> Result<(Tensor, Tensor)>;

    /// The lower median along `dim`, which must not be empty and is removed. NaN counts as greater than any number.
    fn median(&self, dim: impl Dim) -> Result<Tensor>;

    /// Where along `dim` each of the `needles` would go in this tensor, which must ascend there.
    ///
    /// A tensor of one dimension serves needles of any shape. Otherwise the two shapes may differ only in `dim`.
    fn searchsorted(&self, needles: &Tensor, dim: impl Dim, side: Side) -> Result<Tensor>;

    /// The running sums along `dim`, as `Tensor::cumsum`, in the same type. Integers wrap, and 16-bit floats are summed in `f32`.
    fn cumulative_sum(&self, dim: impl Dim) -> Result<Tensor>;

    /// A row of coordinates for each item that is not zero, in row-major order.
    fn nonzero(&self) -> Result<Tensor>;

    /// The items where a `u8` `mask` is not zero, in row-major order. The two are broadcast to one shape.
    fn masked_select(&self, mask: &Tensor) -> Result<Tensor>;

    /// The distinct items in ascending order, and how often each occurs. As NaN equals nothing, each is listed.
    fn unique(&self) -> Result<(Tensor, Tensor)>;

    /// How often each integer occurs, from 0 to the greatest item, in at least `min_len` bins. A negative item is an error.
    fn bincount(&self, min_len: usize) -> Result<Tensor>;
}

/// Calls an operation with the site and the item type of its first tensor.
macro_rules! dispatch {
    ($module:ident::$op:ident($tensor:expr $(, $argument:expr)*)) => {
        dispatch!(
            $module::$op($tensor $(, $argument)*)
            for U8: u8, U32: u32, I16: i16, I32: i32, I64: i64, F16: half::f16, BF16: half::bf16, F32: f32, F64: f64
        )
    };
    ($module:ident::$op:ident($tensor:expr $(, $argument:expr)*) for $($types:tt)*) => {
        match $tensor.device() {
            #[cfg(feature = "cuda")]
            Device::Cuda(device) => dispatch!(@on cuda::Cuda::of(device), $module::$op, $tensor, ($($argument),*), $($types)*),
            #[cfg(all(test, not(feature = "cuda")))]
            Device::Cpu => dispatch!(@on emulated::Emulated::new(), $module::$op, $tensor, ($($argument),*), $($types)*),
            other => Err(elsewhere(stringify!($op), other)),
        }
    };
    (@on $site:expr, $module:ident::$op:ident, $tensor:expr, $arguments:tt, $($dtype:ident: $ty:ty),*) => {
        match $tensor.dtype() {
            $(DType::$dtype => $site.and_then(|site| dispatch!(@call $module::$op::<_, $ty>, &site, $tensor, $arguments)),)*
            other => return Err(Error::UnsupportedDTypeForOp(other, stringify!($op)).bt()),
        }
        .map_err(|failure| failure.0.context(stringify!($op)).bt())
    };
    (@call $op:expr, $site:expr, $tensor:expr, ($($argument:expr),*)) => {
        $op($site, $tensor $(, $argument)*)
    };
}

fn elsewhere(op: &str, device: &Device) -> Error {
    let needed = if device.is_cuda() {
        "the feature `cuda` of warpfold-candle"
    } else {
        "a tensor on a CUDA device"
    };
    Error::msg(format!("{op} needs {needed}; this tensor is on {:?}", device.location())).bt()
}

/// Refuses a `tensor` whose gradient the `op` would lose.
fn untracked<'a>(tensor: &'a Tensor, op: &str) -> Result<&'a Tensor> {
    if tensor.track_op() {
        candle_core::bail!("{op} has no gradient, but this tensor tracks one; `detach` it first");
    }
    Ok(tensor)
}

fn same_device(lhs: &Tensor, rhs: &Tensor, op: &'static str) -> Result<()> {
    if lhs.device().same_device(rhs.device()) {
        return Ok(());
    }
    Err(Error::DeviceMismatchBinaryOp {
        lhs: lhs.device().location(),
        rhs: rhs.device().location(),
        op,
    }
    .bt())
}

impl TensorExt for Tensor {
    fn sort(&self, dim: impl Dim, order: impl Into<SortOrder>) -> Result<(Tensor, Tensor)> {
        let (tensor, dim) = (untracked(self, "sort")?, dim.to_index(self.shape(), "sort")?);
        dispatch!(order::sort(tensor, dim, order.into()))
    }

    fn argsort(&self, dim: impl Dim, order: impl Into<SortOrder>) -> Result<Tensor> {
        let dim = dim.to_index(self.shape(), "argsort")?;
        dispatch!(order::argsort(self, dim, order.into()))
    }

    fn top_k(
        &self,
        k: usize,
        dim: impl Dim,
        order: impl Into<SortOrder>,
    ) -> Result<(Tensor, Tensor)> {
        let (tensor, dim) = (untracked(self, "top_k")?, dim.to_index(self.shape(), "top_k")?);
        dispatch!(order::top_k(tensor, k, dim, order.into()))
    }

    fn median(&self, dim: impl Dim) -> Result<Tensor> {
        let (tensor, dim) = (untracked(self, "median")?, dim.to_index(self.shape(), "median")?);
        dispatch!(order::median(tensor, dim))
    }

    fn searchsorted(&self, needles: &Tensor, dim: impl Dim, side: Side) -> Result<Tensor> {
        let (op, lhs, rhs) = ("searchsorted", self.dtype(), needles.dtype());
        same_device(self, needles, op)?;
        if lhs != rhs {
            return Err(Error::DTypeMismatchBinaryOp { lhs, rhs, op }.bt());
        }
        let dim = dim.to_index(self.shape(), op)?;
        let fits = |other: usize| other == dim || self.dims()[other] == needles.dims()[other];
        if self.rank() > 1 && !(self.rank() == needles.rank() && (0..self.rank()).all(fits)) {
            return Err(Error::ShapeMismatchBinaryOp {
                lhs: self.shape().clone(),
                rhs: needles.shape().clone(),
                op,
            }
            .bt());
        }
        dispatch!(order::searchsorted(self, needles, dim, side))
    }

    fn cumulative_sum(&self, dim: impl Dim) -> Result<Tensor> {
        let (tensor, dim) =
            (untracked(self, "cumulative_sum")?, dim.to_index(self.shape(), "cumulative_sum")?);
        dispatch!(sums::cumulative_sum(tensor, dim))
    }

    fn nonzero(&self) -> Result<Tensor> {
        dispatch!(pick::nonzero(self))
    }

    fn masked_select(&self, mask: &Tensor) -> Result<Tensor> {
        same_device(self, mask, "masked_select")?;
        if mask.dtype() != DType::U8 {
            return Err(Error::UnexpectedDType {
                msg: "the mask of masked_select",
                expected: DType::U8,
                got: mask.dtype(),
            }
            .bt());
        }
        let shape = self.shape().broadcast_shape_binary_op(mask.shape(), "masked_select")?;
        let (tensor, mask) =
            (&untracked(self, "masked_select")?.broadcast_as(&shape)?, &mask.broadcast_as(&shape)?);
        dispatch!(pick::masked_select(tensor, mask))
    }

    fn unique(&self) -> Result<(Tensor, Tensor)> {
        let tensor = untracked(self, "unique")?;
        dispatch!(pick::unique(tensor))
    }

    fn bincount(&self, min_len: usize) -> Result<Tensor> {
        dispatch!(sums::bincount(self, min_len) for U8: u8, U32: u32, I16: i16, I32: i32, I64: i64)
    }
}
