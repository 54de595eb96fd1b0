// CUB's histograms.

#include "shim.cuh"
#include <cub/device/device_histogram.cuh>

#define HISTOGRAM(name, type, level) \
  EXPORT(histogram_##name, type, cub::DeviceHistogram::HistogramEven(TEMP, in, counters, a.bins + 1, level(a.lo), level(a.hi), a.items, a.stream))
AXES(HISTOGRAM)
HISTOGRAM(f16, __half, __half)

EXPORT(histogram_range_f32, float, cub::DeviceHistogram::HistogramRange(TEMP, in, counters, a.bins + 1, VALUES, a.items, a.stream))

EXPORT(rows_i32, int,
       cub::DeviceHistogram::HistogramEven(TEMP, in, counters, a.bins + 1, int(a.lo), int(a.hi), a.width, a.height, size_t(a.stride), a.stream))

// RGB out of a pitched RGBA image. The three histograms follow each other in `output`.
template <class T> cuda::std::array<T, 3> thrice(T value) { return {value, value, value}; }
#define RGB cuda::std::array<unsigned*, 3>{counters, counters + a.bins, counters + 2 * a.bins}, thrice(a.bins + 1)

EXPORT(multi_even_u8, unsigned char,
       cub::DeviceHistogram::MultiHistogramEven<4, 3>(TEMP, in, RGB, thrice(int(a.lo)), thrice(int(a.hi)), a.width, a.height,
                                                      size_t(a.stride), a.stream))
EXPORT(multi_range_u8, unsigned char,
       cub::DeviceHistogram::MultiHistogramRange<4, 3>(TEMP, in, RGB, thrice(static_cast<const int*>(a.second_input)), a.width,
                                                       a.height, size_t(a.stride), a.stream))
