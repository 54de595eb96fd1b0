//! The built-in run lengths, three-way partitions and copies.

use super::word;
use crate::copy::SegmentedCopy;
use crate::find::Groups;
use crate::image::ImageOf;
use crate::kinds::{NonTrivialRuns, PartitionThreeWay, RunLengthEncode};
use crate::number::Number;
use crate::ops::Is;

family!($ "runs", "table-runs");

built_in! {
    impl<K: Number> RunLength<K> for K =
        images!("run_length", T in words => RunLengthEncode<T>)[word::<K>()],
        images!("non_trivial_runs", T in words => NonTrivialRuns<T>)[word::<K>()];
    impl<K: Number> PartitionThreeWay<K, Is<K>> for Is<K> =
        images!("three_way", T in words => PartitionThreeWay<T, Is<T>, Is<T>>)[word::<K>()];
}

/// The image of [`SegmentedCopy`].
// SAFETY: it is that kernel's own.
pub const COPY: ImageOf<SegmentedCopy> =
    unsafe { images!("segmented_copy" => SegmentedCopy).serving() };

/// The image that finds where groups of integers begin.
pub const fn groups<K: Number>() -> ImageOf<Groups<K>> {
    // SAFETY: the launch says whether they are signed.
    unsafe { images!("groups", T in words => Groups<T>)[word::<K>()].serving() }
}
