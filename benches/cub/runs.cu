// CUB's run lengths, its three-way partition, and its batched copy of `height` segments to the same places.

#include "shim.cuh"
#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

EXPORT(run_length_u32, unsigned, cub::DeviceRunLengthEncode::Encode(TEMP, in, out, U32_OUT, count, a.items, a.stream))
EXPORT(non_trivial_runs_u32, unsigned, cub::DeviceRunLengthEncode::NonTrivialRuns(TEMP, in, out, U32_OUT, count, a.items, a.stream))
EXPORT(three_way_u32, unsigned,
       cub::DevicePartition::If(TEMP, in, out, SECOND_OUT, static_cast<T*>(a.third_output), count, a.items, below<T>(a),
                                Below<T>{2 * below<T>(a).threshold}, a.stream))

template <class T> struct Start {
  T* items;
  const int* offsets;
  __host__ __device__ T* operator()(int segment) const { return items + offsets[segment]; }
};

struct Bytes {
  const int* offsets;
  __host__ __device__ unsigned operator()(int segment) const { return 4 * (offsets[segment + 1] - offsets[segment]); }
};

#define OF_SEGMENTS(...) thrust::make_transform_iterator(thrust::counting_iterator<int>(0), __VA_ARGS__)
EXPORT(segmented_copy_f32, float,
       cub::DeviceMemcpy::Batched(TEMP, OF_SEGMENTS(Start<const T>{in, OFFSETS}), OF_SEGMENTS(Start<T>{out, OFFSETS}), OF_SEGMENTS(Bytes{OFFSETS}),
                                  a.height, a.stream))
