//! The built-in selects, partitions and reductions by key.

use super::{addend, word};
use crate::image::Image;
use crate::kinds::{
    PartitionFlaggedIf, PartitionIf, ReduceByKey, SelectFlaggedIf, SelectIf, SelectIndices,
    SelectUnique, SelectUniqueByKey, SumByKey,
};
use crate::number::{Number, SumOf};
use crate::ops::{Extreme, Is, Plus};
use crate::select::{AsRecords, FirstOfRun, Passes, Select, Values, WithKeys};
use crate::tile::Hole;
use crate::tile::Unread;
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

/// The image that moves `T`: one of those for `bytes`, or else that for `records`.
const fn moving<T>(sized: [Image; 6], records: Image) -> Image {
    match size_of::<T>() {
        _ if is_record::<T>() => records,
        12 => sized[4],
        16 => sized[5],
        _ => sized[word::<T>()],
    }
}

/// Whether no kernel is built in for the size of `T`.
const fn is_record<T>() -> bool {
    !matches!(size_of::<T>(), 1 | 2 | 4 | 8 | 12 | 16)
}

/// The twin of a select over keys `K`, with the rule `R` and the sink `S` of values `V`, that moves those as records.
pub type OfRecords<K, V, R, S> = Select<Hole<K>, Unread, R, <S as AsRecords<K, V>>::Records>;

const SELECT_IF: [Image; 4] = images!("select_if", T in words => SelectIf<T, Is<T>>);
const FLAGGED_IF: [[Image; 6]; 4] =
    images!("flagged_if", F in words, T in bytes => SelectFlaggedIf<T, F, Is<F>>);
const FLAGGED_RECORDS: [Image; 4] =
    images!("flagged_records", F in words => OfRecords<F, u8, Passes<Is<F>>, Values<u8>>);
const INDICES: [Image; 4] = images!("indices", T in words => SelectIndices<T, Is<T>>);
const UNIQUE: [Image; 4] = images!("unique", K in words => SelectUnique<K>);
const UNIQUE_BY_KEY: [[Image; 6]; 4] =
    images!("unique_by_key", K in words, V in bytes => SelectUniqueByKey<K, V>);
const UNIQUE_RECORDS: [Image; 4] =
    images!("unique_records", K in words => OfRecords<K, u8, FirstOfRun, WithKeys<K, Values<u8>>>);
const PARTITION_IF: [Image; 4] = images!("partition_if", T in words => PartitionIf<T, Is<T>>);
const PARTITION_FLAGGED: [[Image; 6]; 4] =
    images!("partition_flagged", F in words, T in bytes => PartitionFlaggedIf<T, F, Is<F>>);
const PARTITION_RECORDS: [Image; 4] =
    images!("partition_records", F in words => OfRecords<F, u8, Passes<Is<F>>, Values<u8, true>>);
const EXTREME_BY_KEY: [[Image; 4]; 4] =
    images!("extreme_by_key", K in words, V in words => ReduceByKey<K, V, Extreme<V>>);

built_in! {
    impl<T: Number> SelectIf<T> for Is<T> = SELECT_IF[word::<T>()];
    impl<T: Pod, F: Number> SelectFlaggedIf<T, F> for Is<F> =
        moving::<T>(FLAGGED_IF[word::<F>()], FLAGGED_RECORDS[word::<F>()]) => records is_record::<T>();
    impl<T: Number> SelectIndices<T> for Is<T> = INDICES[word::<T>()];
    impl<K: Number> SelectUnique<K> for K = UNIQUE[word::<K>()];
    impl<K: Number, V: Pod> SelectUniqueByKey<K, V> for K =
        moving::<V>(UNIQUE_BY_KEY[word::<K>()], UNIQUE_RECORDS[word::<K>()]) => records is_record::<V>();
    impl<T: Number> PartitionIf<T> for Is<T> = PARTITION_IF[word::<T>()];
    impl<T: Pod, F: Number> PartitionFlaggedIf<T, F> for Is<F> =
        moving::<T>(PARTITION_FLAGGED[word::<F>()], PARTITION_RECORDS[word::<F>()]) => records is_record::<T>();
    impl<K: Number, V: SumOf<V>> ReduceByKey<K, V> for Plus = sum_by_key::<K, V, V>();
    impl<K: Number, V: Number, S: SumOf<V>> SumByKey<V, S> for K = sum_by_key::<K, V, S>();
    impl<K: Number, V: Number> ReduceByKey<K, V> for Extreme<V> = EXTREME_BY_KEY[word::<K>()][word::<V>()];
}

/// With no widening, it is the kernel of `Plus` too.
const fn sum_by_key<K, V: Number, S: SumOf<V>>() -> Image {
    macro_rules! for_key {
        ($name:literal, $key:ty) => {{
            type Sums<V, S> = SumByKey<$key, V, S>;
            sum_image!($name, Sums, V, S)
        }};
    }
    match size_of::<K>() {
        1 => for_key!("sum_by_key_u8", u8),
        2 => for_key!("sum_by_key_u16", u16),
        4 => for_key!("sum_by_key_u32", u32),
        _ => for_key!("sum_by_key_u64", u64),
    }
}
