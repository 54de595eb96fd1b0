//! Scans: their plans, and their one-call forms on [`Queue`](crate::Queue).
//!
//! Items are combined in order, so an operator need only be associative. The output is as long as the input; past
//! the count of a [`Counted`](crate::Counted) input it is left alone. A run is one launch on owned temp storage.
//!
//! Every run of one plan over one buffer combines the items in the same way, so float results repeat bit for bit.
//! That way is a tree and not a chain, so a float scan of items that are all positive may still fall by a rounding
//! from one result to the next. An `f32` result is within 2e-6 of the sum of its items' magnitudes, at any length.

mod custom;
mod custom_by_key;
mod launch;
mod starts;
mod sum;
mod sum_by_key;

pub use custom::{ExclusiveScan, InclusiveScan};
pub use custom_by_key::{ExclusiveScanByKey, InclusiveScanByKey};
pub(crate) use starts::Starts;
pub use sum::{ExclusiveSum, InclusiveSum};
pub use sum_by_key::{ExclusiveSumByKey, InclusiveSumByKey};

use std::marker::PhantomData;

/// Makes the plans that give each item the total of those up to it.
#[derive(Debug)]
pub struct DeviceScan<B>(PhantomData<B>);
