//! The built-in scans. One kernel by key serves keys of every number type.

use super::{addend, word};
use crate::image::{Image, ImageOf};
use crate::number::{Number, SumOf};
use crate::ops::{Extreme, Plus, PlusOf, Unchanged, Widened};
use crate::scan::{OneRun, RunsOfNumbers, Scan};
use crate::tile::Hole;

family!($ "scan", "table-scan");

/// Scans an array of `T` into sums of type `S`.
pub type Sum<T, S> = Scan<Hole<T>, OneRun, Widened<S>, PlusOf<T>>;
type SumByKey<T, S> = Scan<Hole<T>, RunsOfNumbers, Widened<S>, PlusOf<T>>;
type Extremes<T, H> = Scan<Hole<T>, H, Unchanged, Extreme<T>>;

const EXTREME: [Image; 4] = images!("scan_extreme", T in words => Extremes<T, OneRun>);
const EXTREME_BY_KEY: [Image; 4] =
    images!("scan_extreme_by_key", T in words => Extremes<T, RunsOfNumbers>);

built_in! {
    impl<T: SumOf<T>> Scan<T> for Plus = sum::<T, T>().image();
    impl<T: Number> Scan<T> for Extreme<T> = EXTREME[word::<T>()];
    impl<K: Number, V: SumOf<V>> ScanByKey<K, V> for Plus = sum_by_key::<V, V>();
    impl<K: Number, V: Number> ScanByKey<K, V> for Extreme<V> = EXTREME_BY_KEY[word::<V>()];
    impl<K: Number, V: Number, S: SumOf<V>> ScanSumByKey<V, S> for K = sum_by_key::<V, S>();
}

/// The image of [`Sum`].
pub const fn sum<T: Number, S: SumOf<T>>() -> ImageOf<Sum<T, S>> {
    // SAFETY: integers of one size wrap the same way, and every other sum has an image of its own.
    unsafe { sum_image!("scan_sum", Sum, T, S).serving() }
}

const fn sum_by_key<T: Number, S: SumOf<T>>() -> Image {
    sum_image!("scan_sum_by_key", SumByKey, T, S)
}
