//! The built-in merges and searches.

use super::{key, word};
use crate::kinds::{FindIf, LowerBound, MergeKeys, MergePairs, UpperBound};
use crate::number::Number;
use crate::ops::{Is, KeyOrder};

family!($ "merge", "table-merge");

built_in! {
    impl<T: Number> Merge<T> for KeyOrder<T> =
        images!("merge_keys", K in keys => MergeKeys<K, KeyOrder<K>>)[key::<T>()],
        images!("merge_pairs", K in keys => MergePairs<K, KeyOrder<K>>)[key::<T>()];
    impl<T: Number> Search<T> for KeyOrder<T> =
        images!("lower_bound", K in keys => LowerBound<K, KeyOrder<K>>)[key::<T>()],
        images!("upper_bound", K in keys => UpperBound<K, KeyOrder<K>>)[key::<T>()];
    impl<T: Number> FindIf<T> for Is<T> = images!("find_if", K in words => FindIf<K, Is<K>>)[word::<T>()];
}
