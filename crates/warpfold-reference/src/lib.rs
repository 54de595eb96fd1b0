//! What warpfold must compute, written plainly with rayon. It shares no code or formula with the kernels.

mod histogram;
mod reduce;
mod select;
mod value;

pub use histogram::{EvenBins, channel, histogram_even, histogram_range};
pub use reduce::{Sum, arg_max, arg_min, count_if, max, min, reduce, reduce_by_key, sum};
pub use select::{flagged_if, indices, partition, select_if, unique_by_key};
pub use value::{Exact, Value};
