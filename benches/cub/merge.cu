// CUB's merges, merge sorts and searches. The two inputs of a merge lie in a row, and the first has `width` items.

#include "shim.cuh"
#include <cub/device/device_find.cuh>
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

#define LESS cuda::std::less<>{}

#define KEYS(name, type)                                                                                                   \
  EXPORT(merge_##name, type, cub::DeviceMerge::MergeKeys(TEMP, in, a.width, in + a.width, a.items - a.width, out, LESS, a.stream)) \
  EXPORT(merge_sort_##name, type, cub::DeviceMergeSort::StableSortKeysCopy(TEMP, in, out, a.items, LESS, a.stream))        \
  EXPORT(search_##name, type, cub::DeviceFind::LowerBound(TEMP, VALUES, a.width, in, a.items, counters, LESS, a.stream))
KEYS(u32, uint32_t)
KEYS(u64, uint64_t)
KEYS(f32, float)

EXPORT(merge_u32_u32, unsigned,
       cub::DeviceMerge::MergePairs(TEMP, in, U32_IN, a.width, in + a.width, U32_IN + a.width, a.items - a.width, out, U32_OUT,
                                    LESS, a.stream))
EXPORT(merge_sort_u32_u32, unsigned, cub::DeviceMergeSort::SortPairsCopy(TEMP, in, U32_IN, out, U32_OUT, a.items, LESS, a.stream))
EXPORT(find_if_u32, unsigned, cub::DeviceFind::FindIf(TEMP, in, count, below<T>(a), a.items, a.stream))
