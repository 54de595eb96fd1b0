// CUB's radix sorts, over all of a key's bits. Each has two forms: one leaves its input, and one may overwrite it.

#include "shim.cuh"
#include <cub/device/device_radix_sort.cuh>

template <class K> cudaError_t keys_overwriting(Args& a) {
  cub::DoubleBuffer<K> keys(static_cast<K*>(a.input), static_cast<K*>(a.output));
  return cub::DeviceRadixSort::SortKeys(TEMP, keys, a.items, 0, 8 * sizeof(K), a.stream);
}

template <class K> cudaError_t pairs_overwriting(Args& a) {
  cub::DoubleBuffer<K> keys(static_cast<K*>(a.input), static_cast<K*>(a.output));
  cub::DoubleBuffer<unsigned> values(static_cast<unsigned*>(a.second_input), U32_OUT);
  return cub::DeviceRadixSort::SortPairs(TEMP, keys, values, a.items, 0, 8 * sizeof(K), a.stream);
}

#define KEYS(name, type)                                                                                        \
  EXPORT(sort_##name, type, cub::DeviceRadixSort::SortKeys(TEMP, in, out, a.items, 0, 8 * sizeof(T), a.stream)) \
  EXPORT(overwriting_sort_##name, type, keys_overwriting<T>(a))
KEYS(u8, uint8_t)
KEYS(u16, uint16_t)
KEYS(u32, uint32_t)
KEYS(u64, uint64_t)
KEYS(f32, float)

#define PAIRS(name, type)                                                                                    \
  EXPORT(sort_##name##_u32, type,                                                                            \
         cub::DeviceRadixSort::SortPairs(TEMP, in, out, U32_IN, U32_OUT, a.items, 0, 8 * sizeof(T), a.stream)) \
  EXPORT(overwriting_sort_##name##_u32, type, pairs_overwriting<T>(a))
PAIRS(u32, uint32_t)
PAIRS(u64, uint64_t)
PAIRS(f32, float)
