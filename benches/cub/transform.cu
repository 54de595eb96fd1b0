// Thrust's gather and scatter, and CUB's differences. Thrust needs no temp storage, so a call that asks for its size does nothing.

#include "shim.cuh"
#include <cub/device/device_adjacent_difference.cuh>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>

#define THRUST(algorithm, ...) (a.temp ? (thrust::algorithm(thrust::cuda::par_nosync.on(a.stream), __VA_ARGS__), cudaGetLastError()) : cudaSuccess)
#define MOVES(name, type)                                                         \
  EXPORT(gather_##name, type, THRUST(gather, U32_IN, U32_IN + a.items, in, out)) \
  EXPORT(scatter_##name, type, THRUST(scatter, in, in + a.items, U32_IN, out))
MOVES(u8, uint8_t)
MOVES(u32, uint32_t)
MOVES(u64, uint64_t)

EXPORT(adjacent_difference_u32, unsigned, cub::DeviceAdjacentDifference::SubtractLeftCopy(TEMP, in, out, a.items, cuda::std::minus<>{}, a.stream))
