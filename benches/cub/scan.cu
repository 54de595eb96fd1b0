// CUB's scans.

#include "shim.cuh"
#include <cub/device/device_scan.cuh>

#define SCAN(name, type, level) EXPORT(scan_##name, type, cub::DeviceScan::InclusiveSum(TEMP, in, out, a.items, a.stream))
AXES(SCAN)

#define BY_KEY(name, type, key) \
  EXPORT(scan_by_key_##name, type, \
         cub::DeviceScan::InclusiveSumByKey(TEMP, static_cast<const key*>(a.second_input), in, out, a.items, cuda::std::equal_to<>{}, a.stream))
BY_KEY(f32, float, unsigned)
BY_KEY(i64, int64_t, int64_t)
BY_KEY(i8, int8_t, uint8_t)

struct alignas(8) Affine {
  unsigned scale, shift;
};

struct Then {
  __device__ Affine operator()(Affine a, Affine b) const { return {a.scale * b.scale, a.shift * b.scale + b.shift}; }
};

EXPORT(offsets_u32, unsigned, cub::DeviceScan::ExclusiveSum(TEMP, in, out, a.items, a.stream))
EXPORT(offsets_i8, int8_t,
       cub::DeviceScan::ExclusiveScan(TEMP, in, static_cast<int64_t*>(a.output), cuda::std::plus<>{}, int64_t(0), a.items, a.stream))
EXPORT(custom_scan_f32, float, cub::DeviceScan::InclusiveScan(TEMP, in, out, cuda::maximum<>{}, a.items, a.stream))
EXPORT(custom_scan_affine, Affine, cub::DeviceScan::InclusiveScan(TEMP, in, out, Then{}, a.items, a.stream))
