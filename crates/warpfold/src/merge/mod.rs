//! Merge and merge sort: their plans, and their one-call forms on [`Queue`](crate::Queue).
//!
//! Both are stable: among equal keys, a merge takes those of its first input first. With a [`Comparator`](crate::Comparator)
//! that is no order, or inputs that are not sorted, a call still ends and stays in bounds. A sort then returns its items in
//! an unspecified order, and a merge returns unspecified items of its inputs.

mod sort;
mod two;

pub use sort::{DeviceMergeSort, MergeSortKeys, MergeSortPairs};
pub use two::{DeviceMerge, MergeKeys, MergePairs};
