// CUB on iterators that compute what the expressions do. Columns lie one after the other in the input.

#include "shim.cuh"
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

template <class T> struct Plus {
  T constant;
  __host__ __device__ T operator()(T item) const { return item + constant; }
};

#define PLUS thrust::make_transform_iterator(in, Plus<T>{1})
#define ONE_COLUMN(name, type, level)                                                                         \
  EXPORT(sum_plus_##name, type, cub::DeviceReduce::Sum(TEMP, PLUS, out, a.items, a.stream))                   \
  EXPORT(select_plus_##name, type, cub::DeviceSelect::If(TEMP, PLUS, out, count, a.items, below<T>(a), a.stream)) \
  EXPORT(scan_plus_##name, type, cub::DeviceScan::InclusiveSum(TEMP, PLUS, out, a.items, a.stream))           \
  EXPORT(histogram_plus_##name, type,                                                                         \
         cub::DeviceHistogram::HistogramEven(TEMP, PLUS, counters, a.bins + 1, level(a.lo), level(a.hi), a.items, a.stream))
ONE_COLUMN(i8, int8_t, int)
ONE_COLUMN(i32, int32_t, int)
ONE_COLUMN(f64, double, double)

// A function of the row, as an iterator.
#define ROWS(...) thrust::make_transform_iterator(thrust::counting_iterator<int>(0), __VA_ARGS__)
#define SUM(name, type, Row) EXPORT(name, type, cub::DeviceReduce::Sum(TEMP, ROWS(Row{in, a.items}), static_cast<double*>(a.output), a.items, a.stream))

struct Revenue {
  const float* columns;
  int64_t rows;
  __host__ __device__ double operator()(int row) const {
    int date = reinterpret_cast<const int*>(columns)[row];
    float quantity = columns[rows + row], price = columns[2 * rows + row], discount = columns[3 * rows + row];
    return (date >= 365) & (date < 730) & (discount >= 0.05f) & (discount <= 0.07f) & (quantity < 24) ? price * discount : 0;
  }
};
SUM(q6_f32, float, Revenue)

// Whether each item is below the next, which makes one of the two columns misaligned.
template <class T> struct Rises {
  const T* items;
  int rows;
  __host__ __device__ unsigned operator()(int row) const { return items[row] < items[row + 1]; }
};
#define RISES(name, type) \
  EXPORT(count_rises_##name, type, cub::DeviceReduce::Sum(TEMP, ROWS(Rises<T>{in}), static_cast<uint64_t*>(a.output), a.items, a.stream))
RISES(i8, int8_t)
RISES(f32, float)
RISES(f64, double)

struct Price {
  const float* columns;
  int rows;
  __host__ __device__ double operator()(int row) const { return columns[rows + reinterpret_cast<const unsigned*>(columns)[row]]; }
};
SUM(lookup_f32, float, Price)

struct IsWanted {
  __host__ __device__ bool operator()(float key) const { return key * key < 0.25f; }
};
EXPORT(select_where_f32, float,
       cub::DeviceSelect::Flagged(TEMP, in + a.items, thrust::make_transform_iterator(in, IsWanted{}), out, count, a.items, a.stream))

struct Axpy {
  __device__ float operator()(float x, float y) const { return 2 * x + y; }
};
EXPORT(axpy_f32, float, cub::DeviceTransform::Transform(TEMP, cuda::std::make_tuple(in, in + a.items), out, a.items, Axpy{}, a.stream))
