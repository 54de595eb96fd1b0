// CUB's reductions.

#include "shim.cuh"
#include <cub/device/device_reduce.cuh>

#define REDUCE(name, type, level)                                                              \
  EXPORT(sum_##name, type, cub::DeviceReduce::Sum(TEMP, in, out, a.items, a.stream))           \
  EXPORT(min_##name, type, cub::DeviceReduce::Min(TEMP, in, out, a.items, a.stream))           \
  EXPORT(arg_max_##name, type,                                                                 \
         cub::DeviceReduce::ArgMax(TEMP, in, out, static_cast<int64_t*>(a.count), a.items, a.stream))
AXES(REDUCE)

EXPORT(count_if_i32, int, cub::DeviceReduce::TransformReduce(TEMP, in, count, a.items, cuda::std::plus<int>{}, below<T>(a), 0, a.stream))
EXPORT(sum_f16, __half,
       cub::DeviceReduce::Reduce(TEMP, in, static_cast<float*>(a.output), a.items, cuda::std::plus<float>{}, 0.0f, a.stream))
EXPORT(sum_bf16, __nv_bfloat16,
       cub::DeviceReduce::Reduce(TEMP, in, static_cast<float*>(a.output), a.items, cuda::std::plus<float>{}, 0.0f, a.stream))
