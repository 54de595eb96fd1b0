//! The one declaration of each primitive that takes a user's types or functions.
//!
//! | part | says |
//! |---|---|
//! | the heading | its line in `kernels!`, and what the types there must be |
//! | `compiled` | which of them implements [`Compiled`], and for which others |
//! | `items`, `functions` | which have the size limits of an item, and of a function's state |
//! | `kernels` | what a line compiles: one kernel, or several |
//! | `enables` | the plans that need it, for the documentation |

use crate::image::{Compiled, ImageOf};
use crate::memory::Span;
use crate::number::{Number, SumOf};
use crate::ops::{self, PlusOf, Unchanged, Widened};
use crate::reduce::{self, Count, Custom};
use crate::scan::{self, OneRun, Runs};
use crate::segments::Marks;
use crate::select::{
    FirstOfRun, Keys, Lengths, LongRuns, Passes, Positions, RunEdges, Select, ThreeWays, Totals,
    Values, WithKeys,
};
use crate::tile::{Absent, Hole};
use crate::transform::{self, Flagging, Zip};
use crate::{find, merge, sort};
use bytemuck::Pod;
use core::alloc::Layout;

crate::declare::declare_kinds! { $
    SelectIf(Item, Predicate) where [Item: Pod, Predicate: ops::Predicate<Item>] {
        compiled: Predicate for [Item],
        items: [Item],
        functions: [Predicate],
        kernels: [SelectIf<Item, Predicate> = Select<Hole<Item>, Absent, Passes<Predicate>, Keys<Item>>],
        enables: ["DeviceSelect::if"],
    }

    SelectFlaggedIf(Item, Flag, Predicate) where [Item: Pod, Flag: Pod, Predicate: ops::Predicate<Flag>] {
        compiled: Predicate for [Item, Flag],
        items: [Item, Flag],
        functions: [Predicate],
        kernels: [
            SelectFlaggedIf<Item, Flag, Predicate> = Select<Hole<Flag>, Hole<Item, 1>, Passes<Predicate>, Values<Item>>
        ],
        enables: ["DeviceSelect::flagged_if"],
    }

    SelectIndices(Item, Predicate) where [Item: Pod, Predicate: ops::Predicate<Item>] {
        compiled: Predicate for [Item],
        items: [Item],
        functions: [Predicate],
        kernels: [SelectIndices<Item, Predicate> = Select<Hole<Item>, Absent, Passes<Predicate>, Positions>],
        enables: ["DeviceSelect::indices", "DeviceSelect::indices_as"],
    }

    SelectUnique(Key) where [Key: ops::Key] {
        compiled: Key for [Key],
        items: [Key],
        functions: [],
        kernels: [SelectUnique<Key> = Select<Hole<Key>, Absent, FirstOfRun, Keys<Key>>],
        enables: ["DeviceSelect::unique"],
    }

    SelectUniqueByKey(Key, Value) where [Key: ops::Key, Value: Pod] {
        compiled: Key for [Key, Value],
        items: [Key, Value],
        functions: [],
        kernels: [
            SelectUniqueByKey<Key, Value> = Select<Hole<Key>, Hole<Value, 1>, FirstOfRun, WithKeys<Key, Values<Value>>>
        ],
        enables: ["DeviceSelect::unique_by_key"],
    }

    PartitionIf(Item, Predicate) where [Item: Pod, Predicate: ops::Predicate<Item>] {
        compiled: Predicate for [Item],
        items: [Item],
        functions: [Predicate],
        kernels: [PartitionIf<Item, Predicate> = Select<Hole<Item>, Absent, Passes<Predicate>, Keys<Item, true>>],
        enables: ["DevicePartition::if"],
    }

    PartitionFlaggedIf(Item, Flag, Predicate) where [Item: Pod, Flag: Pod, Predicate: ops::Predicate<Flag>] {
        compiled: Predicate for [Item, Flag],
        items: [Item, Flag],
        functions: [Predicate],
        kernels: [
            PartitionFlaggedIf<Item, Flag, Predicate> = Select<Hole<Flag>, Hole<Item, 1>, Passes<Predicate>, Values<Item, true>>
        ],
        enables: ["DevicePartition::flagged_if"],
    }

    PartitionThreeWay(Item, First, Second) where [Item: Pod, First: ops::Predicate<Item>, Second: ops::Predicate<Item>] {
        compiled: First for [Item, Second],
        items: [Item],
        functions: [First, Second],
        kernels: [PartitionThreeWay<Item, First, Second> = Select<Hole<Item>, Absent, Passes<First>, ThreeWays<Item, Second>>],
        enables: ["DevicePartition::three_way"],
    }

    RunLength(Key) where [Key: ops::Key] {
        compiled: Key for [Key],
        items: [Key],
        functions: [],
        kernels: [
            RunLengthEncode<Key> = Select<Hole<Key>, Absent, FirstOfRun, WithKeys<Key, Lengths>>,
            NonTrivialRuns<Key> = Select<Hole<Key>, Absent, RunEdges, LongRuns>,
        ],
        enables: ["DeviceRunLength::encode", "DeviceRunLength::non_trivial_runs"],
    }

    CountIf(Item, Predicate) where [Item: Pod, Predicate: ops::Predicate<Item>] {
        compiled: Predicate for [Item],
        items: [Item],
        functions: [Predicate],
        kernels: [CountIf<Item, Predicate> = reduce::Reduce<Hole<Item>, Count<Item, Predicate>>],
        enables: ["DeviceReduce::count_if"],
    }

    Reduce(Item, Reducer) where [Item: Pod, Reducer: ops::Reducer<Item>] {
        compiled: Reducer for [Item],
        items: [Item],
        functions: [Reducer],
        kernels: [Reduce<Item, Reducer> = reduce::Reduce<Hole<Item>, Custom<Item, Unchanged, Reducer>>],
        enables: ["DeviceReduce::reduce"],
    }

    TransformReduce(Item, Transform, Reducer)
    where [Item: Pod, Transform: ops::Transform<Item>, Reducer: ops::Reducer<Transform::Output>] {
        compiled: Transform for [Item, Reducer],
        items: [Item, Transform::Output],
        functions: [Transform, Reducer],
        kernels: [
            TransformReduce<Item, Transform, Reducer> = reduce::Reduce<Hole<Item>, Custom<Item, Transform, Reducer>>
        ],
        enables: ["DeviceReduce::transform_reduce"],
    }

    SegmentedCountIf(Item, Predicate) where [Item: Pod, Predicate: ops::Predicate<Item>] {
        compiled: Predicate for [Item],
        items: [Item],
        functions: [Predicate],
        kernels: [
            SegmentedCountIf<Item, Predicate> = reduce::SegmentedReduce<Hole<Item>, Count<Item, Predicate>>,
            RowCountIf<Item, Predicate> = reduce::RowReduce<Hole<Item>, Count<Item, Predicate>>,
        ],
        enables: ["DeviceSegmentedReduce::count_if"],
    }

    SegmentedReduce(Item, Reducer) where [Item: Pod, Reducer: ops::Reducer<Item>] {
        compiled: Reducer for [Item],
        items: [Item],
        functions: [Reducer],
        kernels: [
            SegmentedReduce<Item, Reducer> = reduce::SegmentedReduce<Hole<Item>, Custom<Item, Unchanged, Reducer>>,
            RowReduce<Item, Reducer> = reduce::RowReduce<Hole<Item>, Custom<Item, Unchanged, Reducer>>,
        ],
        enables: ["DeviceSegmentedReduce::reduce"],
    }

    SegmentedTransformReduce(Item, Transform, Reducer)
    where [Item: Pod, Transform: ops::Transform<Item>, Reducer: ops::Reducer<Transform::Output>] {
        compiled: Transform for [Item, Reducer],
        items: [Item, Transform::Output],
        functions: [Transform, Reducer],
        kernels: [
            SegmentedTransformReduce<Item, Transform, Reducer> = reduce::SegmentedReduce<Hole<Item>, Custom<Item, Transform, Reducer>>,
            RowTransformReduce<Item, Transform, Reducer> = reduce::RowReduce<Hole<Item>, Custom<Item, Transform, Reducer>>,
        ],
        enables: ["DeviceSegmentedReduce::transform_reduce"],
    }

    ReduceByKey(Key, Value, Reducer) where [Key: ops::Key, Value: Pod, Reducer: ops::Reducer<Value>] {
        compiled: Reducer for [Key, Value],
        items: [Key, Value],
        functions: [Reducer],
        kernels: [
            ReduceByKey<Key, Value, Reducer> =
                Select<Hole<Key>, Hole<Value, 1>, FirstOfRun, WithKeys<Key, Totals<Value, Reducer>>>
        ],
        enables: ["DeviceReduce::reduce_by_key"],
    }

    SumByKey(Key, Value, Sum) where [Key: ops::Key, Value: Number, Sum: SumOf<Value>] {
        compiled: Key for [Value, Sum],
        items: [Key, Value, Sum],
        functions: [],
        kernels: [
            SumByKey<Key, Value, Sum> =
                Select<Hole<Key>, Hole<Value, 1>, FirstOfRun, WithKeys<Key, Totals<Sum, PlusOf<Value>, Widened<Sum>>>>
        ],
        enables: ["DeviceReduce::sum_by_key"],
    }

    Scan(Item, Reducer) where [Item: Pod, Reducer: ops::Reducer<Item>] {
        compiled: Reducer for [Item],
        items: [Item],
        functions: [Reducer],
        kernels: [Scan<Item, Reducer> = scan::Scan<Hole<Item>, OneRun, Unchanged, Reducer>],
        enables: ["DeviceScan::inclusive_scan", "DeviceScan::exclusive_scan"],
    }

    ScanByKey(Key, Value, Reducer) where [Key: ops::Key, Value: Pod, Reducer: ops::Reducer<Value>] {
        compiled: Reducer for [Key, Value],
        items: [Key, Value],
        functions: [Reducer],
        kernels: [ScanByKey<Key, Value, Reducer> = scan::Scan<Hole<Value>, Runs<Span<Key>>, Unchanged, Reducer>],
        enables: ["DeviceScan::inclusive_scan_by_key", "DeviceScan::exclusive_scan_by_key"],
    }

    ScanSumByKey(Key, Value, Sum) where [Key: ops::Key, Value: Number, Sum: SumOf<Value>] {
        compiled: Key for [Value, Sum],
        items: [Key, Value, Sum],
        functions: [],
        kernels: [ScanSumByKey<Key, Value, Sum> = scan::Scan<Hole<Value>, Runs<Span<Key>>, Widened<Sum>, PlusOf<Value>>],
        enables: ["DeviceScan::inclusive_sum_by_key", "DeviceScan::exclusive_sum_by_key"],
    }

    SegmentedScan(Item, Reducer) where [Item: Pod, Reducer: ops::Reducer<Item>] {
        compiled: Reducer for [Item],
        items: [Item],
        functions: [Reducer],
        kernels: [SegmentedScan<Item, Reducer> = scan::Scan<Hole<Item>, Marks, Unchanged, Reducer>],
        enables: ["DeviceSegmentedScan::inclusive_scan", "DeviceSegmentedScan::exclusive_scan"],
    }

    SortByKey(Item, KeyOf) where [Item: Pod, KeyOf: ops::KeyOf<Item>] {
        compiled: KeyOf for [Item],
        items: [Item],
        functions: [KeyOf],
        kernels: [SortByKey<Item, KeyOf> = sort::Extract<Item, KeyOf>],
        enables: ["DeviceRadixSort::sort_by_key", "DeviceRadixSort::argsort_by_key"],
    }

    MergeSort(Key, Comparator) where [Key: Pod, Comparator: ops::Comparator<Key>] {
        compiled: Comparator for [Key],
        items: [Key],
        functions: [Comparator],
        kernels: [
            MergeSortKeys<Key, Comparator> = merge::MergeSort<Key, Comparator, false>,
            MergeSortPairs<Key, Comparator> = merge::MergeSort<Key, Comparator, true>,
        ],
        enables: ["DeviceMergeSort::sort_keys", "DeviceMergeSort::sort_pairs"],
    }

    Merge(Key, Comparator) where [Key: Pod, Comparator: ops::Comparator<Key>] {
        compiled: Comparator for [Key],
        items: [Key],
        functions: [Comparator],
        kernels: [
            MergeKeys<Key, Comparator> = merge::Merge<Key, Comparator, false>,
            MergePairs<Key, Comparator> = merge::Merge<Key, Comparator, true>,
        ],
        enables: ["DeviceMerge::merge_keys_by", "DeviceMerge::merge_pairs_by"],
    }

    Search(Key, Comparator) where [Key: Pod, Comparator: ops::Comparator<Key>] {
        compiled: Comparator for [Key],
        items: [Key],
        functions: [Comparator],
        kernels: [
            LowerBound<Key, Comparator> = find::Bound<Key, Comparator, false>,
            UpperBound<Key, Comparator> = find::Bound<Key, Comparator, true>,
        ],
        enables: ["DeviceFind::lower_bound_by", "DeviceFind::upper_bound_by"],
    }

    SegmentedSearch(Key, Comparator) where [Key: Pod, Comparator: ops::Comparator<Key>] {
        compiled: Comparator for [Key],
        items: [Key],
        functions: [Comparator],
        kernels: [SegmentedSearch<Key, Comparator> = find::SegmentedBound<Key, Comparator>],
        enables: ["DeviceFind::segmented_lower_bound_by", "DeviceFind::segmented_upper_bound_by"],
    }

    FindIf(Item, Predicate) where [Item: Pod, Predicate: ops::Predicate<Item>] {
        compiled: Predicate for [Item],
        items: [Item],
        functions: [Predicate],
        kernels: [FindIf<Item, Predicate> = find::First<Span<Item>, Predicate>],
        enables: ["DeviceFind::find_if"],
    }

    Map(Items, Transform) where [Items: Zip, Transform: ops::Transform<Items::Item>] {
        compiled: Transform for [Items],
        items: [Items, Transform::Output],
        functions: [Transform],
        kernels: [Map<Items, Transform> = transform::Map<Items, Transform>],
        enables: ["DeviceTransform::map"],
    }

    Flag(Items, Predicate) where [Items: Zip, Predicate: ops::Predicate<Items::Item>] {
        compiled: Predicate for [Items],
        items: [Items],
        functions: [Predicate],
        kernels: [Flag<Items, Predicate> = transform::Map<Items, Flagging<Predicate>>],
        enables: ["DeviceTransform::flag"],
    }
}
