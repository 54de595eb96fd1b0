// CUB behind a C interface, for the benchmark alone. Counts are 32-bit, which is CUB's faster form.

#include <cub/cub.cuh>
#include <cuda/functional>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>

// The arguments of every call; `Args` in cub.rs has the same layout. As in CUB, a null `temp` asks for
// the size.
struct Args {
  void* temp;
  size_t temp_bytes;
  void* input;
  void* second_input;
  void* output;
  void* second_output;
  void* count;
  cudaStream_t stream;
  double threshold, lo, hi;
  int items, bins, width, height, stride;
};

struct Point {
  unsigned x, y, z;
};

template <class T> struct Below {
  T threshold;
  __device__ bool operator()(T item) const { return item < threshold; }
};

template <> struct Below<Point> {
  unsigned threshold;
  __device__ bool operator()(const Point& point) const { return point.z < threshold; }
};

template <class T> Below<T> below(const Args& a) { return {static_cast<decltype(Below<T>::threshold)>(a.threshold)}; }

#define EXPORT(name, type, ...)                                        \
  extern "C" int name(Args* args) {                                    \
    using T = type;                                                    \
    Args& a = *args;                                                   \
    [[maybe_unused]] auto in = static_cast<const T*>(a.input);         \
    [[maybe_unused]] auto out = static_cast<T*>(a.output);             \
    [[maybe_unused]] auto count = static_cast<int*>(a.count);          \
    [[maybe_unused]] auto counters = static_cast<unsigned*>(a.output); \
    return __VA_ARGS__;                                                \
  }
#define TEMP a.temp, a.temp_bytes

#define SELECT(name, type) EXPORT(select_##name, type, cub::DeviceSelect::If(TEMP, in, out, count, a.items, below<T>(a), a.stream))
#define HISTOGRAM(name, type, level) \
  EXPORT(histogram_##name, type, cub::DeviceHistogram::HistogramEven(TEMP, in, counters, a.bins + 1, level(a.lo), level(a.hi), a.items, a.stream))
#define AXES(name, type, level)                                                                \
  SELECT(name, type)                                                                           \
  HISTOGRAM(name, type, level)                                                                 \
  EXPORT(sum_##name, type, cub::DeviceReduce::Sum(TEMP, in, out, a.items, a.stream))           \
  EXPORT(min_##name, type, cub::DeviceReduce::Min(TEMP, in, out, a.items, a.stream))           \
  EXPORT(arg_max_##name, type,                                                                 \
         cub::DeviceReduce::ArgMax(TEMP, in, out, static_cast<int64_t*>(a.count), a.items, a.stream))

AXES(i8, int8_t, int)
AXES(i16, int16_t, int)
AXES(i32, int32_t, int)
AXES(i64, int64_t, int64_t)
AXES(f32, float, float)
AXES(f64, double, double)
SELECT(u32, unsigned)
SELECT(point, Point)
HISTOGRAM(f16, __half, __half)

#define FLAGS static_cast<const unsigned char*>(a.second_input)
#define VALUES static_cast<const T*>(a.second_input)
#define SECOND_OUT static_cast<T*>(a.second_output)

EXPORT(flagged_i32, int, cub::DeviceSelect::Flagged(TEMP, in, FLAGS, out, count, a.items, a.stream))
EXPORT(flagged_if_i32, int, cub::DeviceSelect::FlaggedIf(TEMP, in, VALUES, out, count, a.items, below<T>(a), a.stream))
EXPORT(in_place_i32, int, cub::DeviceSelect::If(TEMP, out, count, a.items, below<T>(a), a.stream))
EXPORT(unique_i32, int, cub::DeviceSelect::Unique(TEMP, in, out, count, a.items, a.stream))
EXPORT(unique_by_key_i32, int, cub::DeviceSelect::UniqueByKey(TEMP, in, VALUES, out, SECOND_OUT, count, a.items, a.stream))
EXPORT(indices_i32, int,
       cub::DeviceSelect::FlaggedIf(TEMP, thrust::counting_iterator<int64_t>(0), in, static_cast<int64_t*>(a.output), count,
                                    a.items, below<T>(a), a.stream))
EXPORT(partition_if_i32, int, cub::DevicePartition::If(TEMP, in, out, count, a.items, below<T>(a), a.stream))
EXPORT(partition_flagged_i32, int, cub::DevicePartition::Flagged(TEMP, in, FLAGS, out, count, a.items, a.stream))
EXPORT(reduce_by_key_i32, int,
       cub::DeviceReduce::ReduceByKey(TEMP, in, out, VALUES, SECOND_OUT, count, cuda::std::plus<>{}, a.items, a.stream))
EXPORT(count_if_i32, int, cub::DeviceReduce::TransformReduce(TEMP, in, count, a.items, cuda::std::plus<int>{}, below<T>(a), 0, a.stream))
EXPORT(sum_f16, __half,
       cub::DeviceReduce::Reduce(TEMP, in, static_cast<float*>(a.output), a.items, cuda::std::plus<float>{}, 0.0f, a.stream))
EXPORT(sum_bf16, __nv_bfloat16,
       cub::DeviceReduce::Reduce(TEMP, in, static_cast<float*>(a.output), a.items, cuda::std::plus<float>{}, 0.0f, a.stream))
EXPORT(histogram_range_f32, float, cub::DeviceHistogram::HistogramRange(TEMP, in, counters, a.bins + 1, VALUES, a.items, a.stream))

// RGB out of a pitched RGBA image. The three histograms follow each other in `output`.
template <class T> cuda::std::array<T, 3> thrice(T value) { return {value, value, value}; }
#define RGB cuda::std::array<unsigned*, 3>{counters, counters + a.bins, counters + 2 * a.bins}, thrice(a.bins + 1)

EXPORT(multi_even_u8, unsigned char,
       cub::DeviceHistogram::MultiHistogramEven<4, 3>(TEMP, in, RGB, thrice(int(a.lo)), thrice(int(a.hi)), a.width, a.height,
                                                      size_t(a.stride), a.stream))
EXPORT(multi_range_u8, unsigned char,
       cub::DeviceHistogram::MultiHistogramRange<4, 3>(TEMP, in, RGB, thrice(static_cast<const int*>(a.second_input)), a.width,
                                                       a.height, size_t(a.stride), a.stream))

extern "C" int cub_version() { return CUB_VERSION; }

// Streams `bytes` through the multiprocessors and keeps nothing: the card's read rate.
__global__ void read_all(const uint4* __restrict__ data, size_t vectors, unsigned* never) {
  unsigned bits = 0;
  size_t stride = size_t(gridDim.x) * blockDim.x;
#pragma unroll 4
  for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < vectors; i += stride) {
    uint4 v = data[i];
    bits ^= v.x ^ v.y ^ v.z ^ v.w;
  }
  if (never) *never = bits;
}

extern "C" int read_bytes(void* data, size_t bytes, int blocks, cudaStream_t stream) {
  read_all<<<blocks, 512, 0, stream>>>(static_cast<const uint4*>(data), bytes / sizeof(uint4), nullptr);
  return cudaGetLastError();
}
