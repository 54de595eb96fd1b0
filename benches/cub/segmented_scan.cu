// CUB's scan of `height` segments, by the offsets in the second input.

#include "shim.cuh"
#include <cub/device/device_segmented_scan.cuh>

EXPORT(segmented_scan_f32, float, cub::DeviceSegmentedScan::InclusiveSegmentedSum(TEMP, in, out, OFFSETS, OFFSETS + 1, a.height, a.stream))
