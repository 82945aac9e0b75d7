// Elements of a cudaDataType, and the handle that each math library has.
#pragma once

#include <library_types.h>

#include <complex>

#include "machine.hpp"

namespace stand_in {

using Number = std::complex<double>;

struct Session : Object {
  void* stream = nullptr;
  long issued = 0;
  std::shared_ptr<long> done = std::make_shared<long>();  ///< Each piece of queued work shares it.

  void queue(std::function<void()> work) {
    enqueue(stream, [work = std::move(work), ticket = issued++, done = done] {
      require((*done)++ == ticket, "a handle works on one stream at a time");
      work();
    });
  }
};

inline bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
inline bool is_single(cudaDataType type) { return type == CUDA_R_32F || type == CUDA_C_32F; }
inline cudaDataType real_type(cudaDataType type) { return is_single(type) ? CUDA_R_32F : CUDA_R_64F; }
inline cudaDataType complex_type(cudaDataType type) { return is_single(type) ? CUDA_C_32F : CUDA_C_64F; }

inline std::size_t size_of(cudaDataType type) {
  require(type == real_type(type) || type == complex_type(type), "a type has single or double precision");
  return (is_single(type) ? 4U : 8U) * (is_complex(type) ? 2U : 1U);
}

inline Number get(const void* data, cudaDataType type, std::int64_t i) {
  if (is_complex(type))
    return {get(data, real_type(type), 2 * i).real(), get(data, real_type(type), 2 * i + 1).real()};
  return is_single(type) ? static_cast<const float*>(data)[i] : static_cast<const double*>(data)[i];
}

inline void put(void* data, cudaDataType type, std::int64_t i, Number value) {
  if (is_complex(type)) {
    put(data, real_type(type), 2 * i, value.real());
    put(data, real_type(type), 2 * i + 1, value.imag());
  } else if (is_single(type)) {
    static_cast<float*>(data)[i] = static_cast<float>(value.real());
  } else {
    static_cast<double*>(data)[i] = value.real();
  }
}

inline void require_matrix(const void* data, cudaDataType type, std::int64_t rows, std::int64_t columns,
                           std::int64_t leading) {
  require(rows >= 1 && columns >= 1 && leading >= rows, "a leading dimension is at least the number of rows");
  require_device_memory(data, static_cast<std::size_t>((columns - 1) * leading + rows) * size_of(type),
                        size_of(type));
}

}  // namespace stand_in
