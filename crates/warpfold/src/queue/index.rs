//! The methods of a queue by family, for its page. `cargo xtask api` checks that none is missing.

macro_rules! families {
    ($($family:literal: $first:ident $($method:ident)*;)*) => {
        concat!(
            "| family | methods |\n|---|---|\n",
            $(
                "| ", $family, " | [`", stringify!($first), "`](Self::", stringify!($first), ")",
                $(", [`", stringify!($method), "`](Self::", stringify!($method), ")",)*
                " |\n",
            )*
        )
    };
}

macro_rules! methods_by_family {
    () => {
        $crate::queue::index::families! {
            "memory": alloc alloc_unzeroed temp_storage release_memory;
            "copies": upload upload_into download start_download copy copy_into;
            "waiting and timing": synchronize record wait_for;
            "[expressions](crate::expr)": evaluate evaluate_in_place fill iota;
            "[reduce](crate::DeviceReduce)":
                sum min max min_max finite_min_max arg_min arg_max count_if reduce transform_reduce sum_by_key reduce_by_key;
            "[select](crate::DeviceSelect)":
                select_if select_flagged select_flagged_if select_indices select_indices_as select_unique select_unique_by_key;
            "[partition](crate::DevicePartition)": partition_if partition_flagged partition_flagged_if partition_three_way;
            "[scan](crate::DeviceScan)":
                inclusive_sum exclusive_sum inclusive_scan exclusive_scan offsets_from_counts
                inclusive_sum_by_key exclusive_sum_by_key inclusive_scan_by_key exclusive_scan_by_key;
            "[histogram](crate::DeviceHistogram)":
                histogram_even histogram_range bin_edges multi_histogram_even multi_histogram_range weighted_histogram;
            "[radix sort](crate::DeviceRadixSort)": sort_keys sort_pairs argsort sort_by_key argsort_by_key;
            "[merge sort](crate::DeviceMergeSort)": sort_by sort_pairs_by;
            "[merge](crate::DeviceMerge)": merge merge_pairs merge_by merge_pairs_by;
            "[find](crate::DeviceFind)":
                find_if lower_bound upper_bound lower_bound_by upper_bound_by
                segmented_lower_bound segmented_upper_bound segmented_lower_bound_by segmented_upper_bound_by;
            "[top-k](crate::DeviceTopK)": top_k segmented_top_k nth;
            "[runs](crate::DeviceRunLength)": run_length_encode run_length_decode non_trivial_runs group_offsets;
            "[gather, scatter and maps](crate::DeviceTransform)":
                gather gather_or gather_rows gather_rows_or scatter scatter_unique scatter_reduce adjacent_difference map flag;
            "[segmented reduce](crate::DeviceSegmentedReduce)":
                segmented_sum segmented_min segmented_max segmented_min_max segmented_arg_min segmented_arg_max
                segmented_count_if segmented_reduce segmented_transform_reduce;
            "[segmented scan](crate::DeviceSegmentedScan)":
                segmented_inclusive_sum segmented_exclusive_sum segmented_inclusive_scan segmented_exclusive_scan;
            "[segmented sort](crate::DeviceSegmentedSort)": segmented_sort_keys segmented_sort_pairs segmented_argsort;
            "[segmented copy](crate::DeviceCopy)": copy_segments;
        }
    };
}

pub(super) use {families, methods_by_family};
