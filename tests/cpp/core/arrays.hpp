// Short ways to write and read arrays in the tests of the C++ API.
#pragma once

#include <vector>

#include <xpsim/catch2/compat.hpp>
#include <xpsim/xpsim.hpp>

namespace xpsim::tests {

using catch2::ContainsSubstring;
using Values = std::vector<double>;

inline DeviceRef gpu() { return device("device1"); }

inline Array make(const Shape& shape, const Values& elements, DType dtype = float64,
                  const DeviceRef& on = gpu()) {
  return astype(from_host(elements.data(), float64, shape, device("cpu")), dtype, true, on);
}

inline Array counting(const Shape& shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  return reshape(arange(size, gpu(), float64), shape);
}

inline Values values(const Array& x) {
  return to_vector<double>(astype(x.to_device(device("cpu")), float64));
}

inline double distance(const Array& a, const Array& b) { return max(abs(a - b)).item().real(); }

}  // namespace xpsim::tests
