// CUB's reductions of `height` segments: by the offsets in the second input, or of rows of `width` items.

#include "shim.cuh"
#include <cub/device/device_segmented_reduce.cuh>

EXPORT(segmented_sum_f32, float, cub::DeviceSegmentedReduce::Sum(TEMP, in, out, a.height, OFFSETS, OFFSETS + 1, a.stream))
EXPORT(row_sum_f32, float, cub::DeviceSegmentedReduce::Sum(TEMP, in, out, a.height, a.width, a.stream))
EXPORT(row_arg_max_f32, float,
       cub::DeviceSegmentedReduce::ArgMax(TEMP, in, static_cast<cuda::std::pair<int, T>*>(a.output), a.height, a.width, a.stream))
