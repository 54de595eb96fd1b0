// CUB's stable sorts of `height` segments, by the offsets in the second input. Values are the third.

#include "shim.cuh"
#include <cub/device/device_segmented_sort.cuh>

EXPORT(segmented_sort_f32, float, cub::DeviceSegmentedSort::StableSortKeys(TEMP, in, out, a.items, a.height, OFFSETS, OFFSETS + 1, a.stream))
EXPORT(segmented_sort_f32_u32, float,
       cub::DeviceSegmentedSort::StableSortPairs(TEMP, in, out, static_cast<const unsigned*>(a.third_input), U32_OUT, a.items, a.height,
                                                 OFFSETS, OFFSETS + 1, a.stream))
