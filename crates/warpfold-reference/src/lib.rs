//! What warpfold must compute, written plainly with rayon. It shares no code or formula with the kernels.

mod histogram;
mod reduce;
mod scan;
mod segments;
mod select;
mod sort;
mod sum;
mod value;

pub use histogram::{EvenBins, channel, histogram_even, histogram_range};
pub use reduce::{arg_max, arg_min, count_if, max, min, reduce, reduce_by_key};
pub use scan::Scan;
pub use segments::{between, each_segment, rows};
pub use select::{flagged_if, indices, partition, select_if, unique_by_key};
pub use sort::{NumberOrder, argsort, bounds, find_if, gather, merge, sort};
pub use sum::{FloatSum, Sum, sum};
pub use value::{Exact, Value};
