#include <xpsim/detail/result_device.hpp>

#include "call.hpp"

namespace xpsim::detail {

void require_result_dtype(std::span<const Array> arrays, DType result) {
  Call("result_type", "arrays_and_dtypes", arrays).require_supported(result);
}

}  // namespace xpsim::detail
