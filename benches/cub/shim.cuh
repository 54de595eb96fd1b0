// What puts CUB behind a C interface, for the benchmark alone. Counts are 32-bit, which is CUB's faster form.

#include <cuda/functional>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// The arguments of every call; `Args` in cub.rs has the same layout. As in CUB, a null `temp` asks for
// the size.
struct Args {
  void* temp;
  size_t temp_bytes;
  void* input;
  void* second_input;
  void* third_input;
  void* output;
  void* second_output;
  void* third_output;
  void* count;
  cudaStream_t stream;
  double threshold, lo, hi;
  int items, bins, width, height, stride;
};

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
#define FLAGS static_cast<const unsigned char*>(a.second_input)
#define VALUES static_cast<const T*>(a.second_input)
#define SECOND_OUT static_cast<T*>(a.second_output)
#define OFFSETS static_cast<const int*>(a.second_input)
#define U32_IN static_cast<const unsigned*>(a.second_input)
#define U32_OUT static_cast<unsigned*>(a.second_output)

template <class T> struct Below {
  T threshold;
  __device__ bool operator()(T item) const { return item < threshold; }
};

template <class T> Below<T> below(const Args& a) { return {static_cast<decltype(Below<T>::threshold)>(a.threshold)}; }

// The six types of the axes, each with the type of its histogram's levels.
#define AXES(EACH) \
  EACH(i8, int8_t, int) EACH(i16, int16_t, int) EACH(i32, int32_t, int) EACH(i64, int64_t, int64_t) EACH(f32, float, float) EACH(f64, double, double)
