//! The built-in scans of segments.

use super::{addend, word};
use crate::image::ImageOf;
use crate::kinds::SegmentedScan;
use crate::number::{Number, SumOf};
use crate::ops::{Extreme, Plus, PlusOf, Widened};
use crate::scan::Scan;
use crate::segments::{Mark, Marks};
use crate::tile::Hole;

family!($ "segmented_scan", "table-segmented_scan");

/// Scans the segments of an array of `T` into sums of type `S`.
pub type Sum<T, S> = Scan<Hole<T>, Marks, Widened<S>, PlusOf<T>>;

built_in! {
    impl<T: SumOf<T>> SegmentedScan<T> for Plus = sum::<T, T>().image();
    impl<V: Number> SegmentedScan<V> for Extreme<V> =
        images!("segmented_scan_extreme", T in words => SegmentedScan<T, Extreme<T>>)[word::<V>()];
}

/// The image of [`Sum`].
pub const fn sum<T: Number, S: SumOf<T>>() -> ImageOf<Sum<T, S>> {
    // SAFETY: integers of one size wrap the same way, and every other sum has an image of its own.
    unsafe { sum_image!("segmented_scan_sum", Sum, T, S).serving() }
}

/// The image of [`Mark`].
// SAFETY: it is that kernel's own.
pub const MARK: ImageOf<Mark> = unsafe { images!("mark" => Mark).serving() };
