//! What warpfold must compute, written plainly with rayon. It shares no code or formula with the kernels.

mod histogram;
mod reduce;
mod runs;
mod scan;
mod segments;
mod select;
mod sort;
mod sum;
mod transform;
mod value;

pub use histogram::{EvenBins, channel, histogram_even, histogram_range};
pub use reduce::{arg_max, arg_min, count_if, max, min, reduce, reduce_by_key};
pub use runs::{repeat, runs};
pub use scan::Scan;
pub use segments::{between, each_segment, pack, replace_segments, rows};
pub use select::{flagged_if, indices, partition, select_if, three_way, unique_by_key};
pub use sort::{NumberOrder, argsort, bounds, find_if, gather, merge, sort, top_k};
pub use sum::{FloatSum, Sum, sum};
pub use transform::{arrivals, weighted_histogram};
pub use value::{Exact, Value};
