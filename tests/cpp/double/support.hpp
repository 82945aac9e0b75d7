// Kernels and checks that several of these tests use.
#pragma once

#include <numeric>
#include <string>
#include <vector>

#include <xpsim/catch2.hpp>

namespace support {

using xpsim::Span;

struct Assign {
  XPSIM_KERNEL void operator()(std::size_t i, Span<int> out, int value) const { out[i] = value; }
};

struct Double {
  XPSIM_KERNEL void operator()(std::size_t i, Span<const int> in, Span<int> out) const { out[i] = 2 * in[i]; }
};

inline xpsim::DeviceRef gpu() { return xpsim::device("device1"); }

/// 0, 1, 2 and so on.
inline std::vector<int> counting(std::size_t size) {
  std::vector<int> values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// The message of the E that code throws, or "" if it throws nothing.
template <class E>
std::string message_of(const std::function<void()>& code) {
  try {
    code();
  } catch (const E& error) {
    return error.what();
  }
  return "";
}

/// How a message names a line of the calling file.
inline std::string line(unsigned number, xpsim::Site site = xpsim::Site::here()) {
  return to_string(xpsim::Site{site.file, number});
}

inline auto Says(const std::string& text) { return xpsim::catch2::ContainsSubstring(text); }

}  // namespace support
