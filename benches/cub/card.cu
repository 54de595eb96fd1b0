// What the benchmark needs whichever cells it runs.

#include <cub/version.cuh>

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

__global__ void compare(const unsigned char* left, const unsigned char* right, size_t bytes, unsigned* differs) {
  size_t stride = size_t(gridDim.x) * blockDim.x;
  for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < bytes; i += stride) {
    if (left[i] != right[i]) *differs = 1;
  }
}

// Sets the word `differs` if any byte does.
extern "C" int compare_bytes(void* left, void* right, size_t bytes, unsigned* differs, cudaStream_t stream) {
  compare<<<4096, 512, 0, stream>>>(static_cast<unsigned char*>(left), static_cast<unsigned char*>(right), bytes, differs);
  return cudaGetLastError();
}
