// The suite that any Device must pass. It needs no test framework, and it reaches the device through
// <xpsim/device.hpp> alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <xpsim/device.hpp>

namespace xpsim::contract {

/// Checks have dotted names, such as "map.add" and "factorise.svd". Where an option names a check, its
/// first part ("map") names the whole group.
struct Options {
  /// The inputs come from this number alone.
  std::uint64_t seed = 0;

  /// The checks to run; all of them if empty.
  std::vector<std::string> only{};

  /// The checks in which UnsupportedOperationError is no failure.
  std::vector<std::string> may_lack{};

  /// For a device that multiplies matrices in less than the dtype's precision: the gap between 1 and
  /// the next number that it keeps apart, such as 0x1p-10 for TF32. It holds for float32 and complex64.
  double matmul_epsilon = 0;

  /// The CUDA form of the user's kernel that the check "user" launches: reverse_bytes_on_cuda, below.
  decltype(kernel::User::launch_on_cuda) user_kernel_on_cuda = nullptr;
};

struct Finding {
  std::string check;
  std::string message;    ///< The first case that it was found in, and what happened there.
  std::size_t cases = 1;  ///< In how many of the check's cases it was found.
};

struct Report {
  std::string device;
  std::size_t cases = 0;            ///< How many ran.
  std::vector<Finding> failures{};  ///< One for each check that failed.
  std::vector<Finding> lacking{};   ///< One for each check that Options::may_lack excused.

  bool passed() const { return failures.empty(); }

  /// A line of totals, then a line for each finding.
  std::string to_string() const;
};

/// Runs the suite over the dtypes that the device declares. What the device throws becomes a finding.
/// Throws ValueError if a name in `only` or `may_lack` is no group, or if `only` selects nothing.
Report check(Device& device, const Options& options = {});

#ifdef __CUDACC__
namespace detail {
template <class Byte>
__global__ void reverse_bytes(const Byte* from, Byte* to, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) to[i] += from[count - 1 - i];
}
}  // namespace detail

/// The value for Options::user_kernel_on_cuda. Only nvcc sees it.
inline int reverse_bytes_on_cuda(void* /*closure*/, std::span<const View> reads, std::span<const View> writes,
                                 std::size_t count, StreamHandle stream) {
  const auto blocks = static_cast<unsigned>(count / 256 + 1);
  detail::reverse_bytes<<<blocks, 256, 0, static_cast<cudaStream_t>(stream)>>>(
      static_cast<const unsigned char*>(reads[0].address), static_cast<unsigned char*>(writes[0].address),
      count);
  return cudaGetLastError();
}
#endif

}  // namespace xpsim::contract
