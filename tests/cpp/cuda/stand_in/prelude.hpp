// CUDA C++'s own words, for a host compiler. It comes before the kernels' source.
#pragma once

#include <cstring>

#include "block.hpp"

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(threads)
#define __shared__ static
#define __syncthreads() stand_in::block->barrier()
#define threadIdx stand_in::block->thread
#define blockIdx stand_in::block->index
#define gridDim stand_in::block->grid

namespace stand_in {

inline Block* block;

template <class Arguments>
Arguments arguments_of(void (*)(Arguments));

template <auto kernel>
constexpr HostKernel host_kernel(const char* instance) {
  using Arguments = decltype(arguments_of(kernel));
  return {instance, sizeof(Arguments), [](Block& running, const void* arguments) {
            block = &running;
            kernel(*static_cast<const Arguments*>(arguments));
          }};
}

}  // namespace stand_in
