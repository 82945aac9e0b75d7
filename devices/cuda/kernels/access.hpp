// How a thread finds, reads and writes its elements.
#pragma once

#include "cuda/kernels/arguments.hpp"
#include "math/math.hpp"

#define XPSIM_GLOBAL(name, Arguments) \
  __global__ void __launch_bounds__(block_size) name(const __grid_constant__ Arguments a)

/// The indices below `count` that are this thread's.
#define XPSIM_EACH_INDEX(i, count)                                          \
  for (Index i = Index(blockIdx.x) * block_size + threadIdx.x; i < (count); \
       i += Index(gridDim.x) * block_size)

/// The tiles below `count` that are this block's.
#define XPSIM_EACH_TILE(tile, count) for (Index tile = blockIdx.x; tile < (count); tile += gridDim.x)

namespace xpsim::cuda {

using math::Complex;

template <class T>
__device__ T lesser(T x, T y) {
  return y < x ? y : x;
}

template <class T>
__device__ T load(const void* address, Index offset) {
  if constexpr (math::is_bool<T>) {
    return static_cast<const unsigned char*>(address)[offset] != 0;
  } else {
    return static_cast<const T*>(address)[offset];
  }
}

template <class T>
__device__ void store(void* address, Index offset, T value) {
  static_cast<T*>(address)[offset] = value;
}

template <class T>
__device__ T from_bytes(Bytes bytes) {
  if constexpr (math::is_bool<T>) {
    return (bytes.words[0] & 0xFF) != 0;
  } else {
    T value;
    memcpy(&value, &bytes, sizeof(T));
    return value;
  }
}

template <class T>
__device__ T load(const Source& source, Index offset) {
  return source.address != nullptr ? load<T>(source.address, offset) : from_bytes<T>(source.value);
}

__device__ inline Index load_index(Indices indices, Index offset) {
  return indices.wide ? load<Index>(indices.address, offset) : load<int>(indices.address, offset);
}

__device__ inline void store_index(Indices indices, Index offset, Index value) {
  if (indices.wide) {
    store(indices.address, offset, value);
  } else {
    store(indices.address, offset, int(value));
  }
}

/// Where each operand has the walk's element i. One axis needs no division.
template <int operands>
__device__ void find_offsets(const Walk& walk, Index i, Index (&offsets)[operands]) {
  for (int k = 0; k < operands; ++k) offsets[k] = 0;
  // Unrolled, its divisions take so many registers that fewer threads fit a multiprocessor.
#pragma unroll 1
  for (int axis = walk.axes - 1; axis > 0; --axis) {
    const Index rest = i / walk.shape[axis];
    for (int k = 0; k < operands; ++k) offsets[k] += (i - rest * walk.shape[axis]) * walk.strides[k][axis];
    i = rest;
  }
  for (int k = 0; k < operands; ++k) offsets[k] += i * walk.strides[k][0];
}

__device__ inline Index line_start(LineStrides strides, Index line, Index inner) {
  return line / inner * strides.outer + line % inner * strides.inner;
}

}  // namespace xpsim::cuda
