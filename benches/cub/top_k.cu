// CUB's largest `bins` keys with their indices. It promises neither their order nor which of equal keys it takes.

#include "shim.cuh"
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <cuda/stream>

static auto any_order_on(cudaStream_t stream) {
  using namespace cuda::execution;
  return cuda::std::execution::env{cuda::stream_ref{stream}, require(determinism::not_guaranteed, output_ordering::unsorted)};
}

#define TOP_K(name, type) \
  EXPORT(top_k_##name, type, cub::DeviceTopK::MaxPairs(TEMP, in, out, cuda::counting_iterator<unsigned>(0), U32_OUT, a.items, a.bins, any_order_on(a.stream)))
TOP_K(f32, float)
TOP_K(bf16, __nv_bfloat16)
