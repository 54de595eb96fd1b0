//! The built-in selects, partitions and reductions by key.

use super::{addend, word};
use crate::image::{Image, ImageOf};
use crate::kinds::{
    PartitionIf, ReduceByKey, SelectFlaggedIf, SelectIf, SelectIndices, SelectUnique,
    SelectUniqueByKey,
};
use crate::memory::Span;
use crate::number::{Number, SumOf};
use crate::ops::{Extreme, Is, Plus};
use crate::select::{Passes, Select, Values};
use bytemuck::Pod;

family!($ "select", "table-select");

/// Items that are only moved. They have no alignment, as the type they stand in for may have none.
#[allow(non_camel_case_types)]
mod moved {
    pub(super) type b1 = [u8; 1];
    pub(super) type b2 = [u8; 2];
    pub(super) type b4 = [u8; 4];
    pub(super) type b8 = [u8; 8];
    pub(super) type b12 = [u8; 12];
    pub(super) type b16 = [u8; 16];
}
use moved::*;

/// The place of `T` among `bytes`.
const fn bytes<T>() -> usize {
    match size_of::<T>() {
        1 | 2 | 4 | 8 => word::<T>(),
        12 => 4,
        16 => 5,
        _ => panic!(
            "the built-in kernels move items of 1, 2, 4, 8, 12 or 16 bytes; for another size, name \
             `SelectFlaggedIf` with a predicate of your own, or `SelectUniqueByKey` with a key type of your \
             own, in `warpfold::kernels!`; a partition needs `PartitionIf`"
        ),
    }
}

const SELECT_IF: [Image; 4] = images!("select_if", T in words => SelectIf<T, Is<T>>);
const FLAGGED_IF: [[Image; 6]; 4] =
    images!("flagged_if", F in words, T in bytes => SelectFlaggedIf<T, F, Is<F>>);
const INDICES: [Image; 4] = images!("indices", T in words => SelectIndices<T, Is<T>>);
const UNIQUE: [Image; 4] = images!("unique", K in words => SelectUnique<K>);
const UNIQUE_BY_KEY: [[Image; 6]; 4] =
    images!("unique_by_key", K in words, V in bytes => SelectUniqueByKey<K, V>);
const PARTITION_IF: [Image; 4] = images!("partition_if", T in words => PartitionIf<T, Is<T>>);
const PLUS_BY_KEY: [[Image; 6]; 4] =
    images!("plus_by_key", K in words, V in addends => ReduceByKey<K, V, Plus>);
const EXTREME_BY_KEY: [[Image; 4]; 4] =
    images!("extreme_by_key", K in words, V in words => ReduceByKey<K, V, Extreme<V>>);

built_in! {
    impl<T: Number> SelectIf<T> for Is<T> = SELECT_IF[word::<T>()];
    impl<T: Pod, F: Number> SelectFlaggedIf<T, F> for Is<F> = FLAGGED_IF[word::<F>()][bytes::<T>()];
    impl<T: Number> SelectIndices<T> for Is<T> = INDICES[word::<T>()];
    impl<K: Number> SelectUnique<K> for K = UNIQUE[word::<K>()];
    impl<K: Number, V: Pod> SelectUniqueByKey<K, V> for K = UNIQUE_BY_KEY[word::<K>()][bytes::<V>()];
    impl<T: Number> PartitionIf<T> for Is<T> = PARTITION_IF[word::<T>()];
    impl<K: Number, V: SumOf<V>> ReduceByKey<K, V> for Plus = PLUS_BY_KEY[word::<K>()][addend::<V>()];
    impl<K: Number, V: Number> ReduceByKey<K, V> for Extreme<V> = EXTREME_BY_KEY[word::<K>()][word::<V>()];
}

/// Partitions items by byte flags.
pub type PartitionFlagged<T> = Select<Span<u8>, Span<T>, Passes<Is<u8>>, Values<T, true>>;

/// The image of [`PartitionFlagged`].
pub const fn partition_flagged<T: Pod>() -> ImageOf<PartitionFlagged<T>> {
    let images = images!("partition_flagged", T in bytes => PartitionFlagged<T>);
    // SAFETY: items are only moved, so any of the same size will do.
    unsafe { images[bytes::<T>()].serving() }
}
