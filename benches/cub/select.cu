// CUB's selects and their relatives.

#include "shim.cuh"
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

struct Point {
  unsigned x, y, z;
};

template <> struct Below<Point> {
  unsigned threshold;
  __device__ bool operator()(const Point& point) const { return point.z < threshold; }
};

#define SELECT(name, type, level) EXPORT(select_##name, type, cub::DeviceSelect::If(TEMP, in, out, count, a.items, below<T>(a), a.stream))
AXES(SELECT)
SELECT(u32, unsigned, )
SELECT(point, Point, )

EXPORT(flagged_i32, int, cub::DeviceSelect::Flagged(TEMP, in, FLAGS, out, count, a.items, a.stream))
using Record = cuda::std::array<double, 3>;
EXPORT(flagged_records, Record, cub::DeviceSelect::Flagged(TEMP, in, FLAGS, out, count, a.items, a.stream))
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
