//! Primitives over [`Segments`]: their plans, and their one-call forms on [`Queue`](crate::Queue).
//!
//! A plan has a limit on the segments besides that on the items, and takes any form of them. An output of totals has one item for
//! each segment. An empty segment gives what an empty input gives, and an index counts from the start of its segment.
//! Other outputs are as long as the input, and a plan leaves their places outside all segments alone.

mod custom;
mod extremes;
mod fold;
mod layout;
mod path;
mod scan;
mod search;
mod sort;
mod sum;

pub use custom::{SegmentedCountIf, SegmentedReduce, SegmentedTransformReduce};
pub use extremes::{SegmentedArgMax, SegmentedArgMin, SegmentedMax, SegmentedMin, SegmentedMinMax};
pub(crate) use layout::Form;
pub use layout::Segments;
pub(crate) use path::{Path, check_places, check_segments};
pub use scan::{
    DeviceSegmentedScan, SegmentedExclusiveScan, SegmentedExclusiveSum, SegmentedInclusiveScan,
    SegmentedInclusiveSum,
};
pub use search::{SegmentedLowerBound, SegmentedUpperBound};
pub(crate) use sort::Sorter;
pub use sort::{DeviceSegmentedSort, SegmentedArgsort, SegmentedSortKeys, SegmentedSortPairs};
pub use sum::SegmentedSum;

use std::marker::PhantomData;

/// Makes the plans that combine the items of each segment, as [`DeviceReduce`](crate::DeviceReduce) does those of a whole input.
///
/// Every run over the same buffers combines in the same order, so float results repeat bit for bit.
#[derive(Debug)]
pub struct DeviceSegmentedReduce<B>(PhantomData<B>);
