// What every check works with: the device, seeded inputs, and the record of cases.
#pragma once

#include <limits>
#include <string_view>

#include <xpsim/contract.hpp>

#include "tensor.hpp"

namespace xpsim::contract {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A borrowed callable. It compiles far faster than std::function.
template <class Result, class... Arguments>
class Callback {
 public:
  template <class F>
  Callback(const F& callable)
      : callable_(&callable), call_([](const void* f, Arguments... arguments) -> Result {
          return (*static_cast<const F*>(f))(arguments...);
        }) {}
  Result operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

using Tensors = std::vector<Tensor>;

class Suite {
 public:
  Suite(Device& device, const Options& options, detail::CudaLauncher user_kernel)
      : device(device), options(options), user_kernel_on_cuda(user_kernel), report{device.name()} {}

  /// Runs one case of a check, if the options select it, and records what it throws.
  void run(std::string_view group, std::string_view name, Callback<void> body);

  /// Launches a kernel on guarded copies of the tensors, and gives the writes as it left them.
  Tensors launch(const kernel::Family& family, const Tensors& reads, const Tensors& writes);

  /// Those of the dtypes that the device declares.
  std::vector<DType> declared(DTypeSet dtypes) const;

  /// Each declared index dtype in turn.
  DType index_dtype();

  /// A tensor of element(i), but for the elements that its layout makes equal.
  Tensor tensor(DType dtype, Extents shape, Layout layout, Callback<Value, std::int64_t> element);

  /// A tensor of any(dtype).
  Tensor tensor(DType dtype, Extents shape, Layout layout = Layout::contiguous);

  /// Integers of every magnitude; floating parts in (-2, 2) that use every bit.
  Value any(DType dtype);

  /// In [0, bound).
  std::int64_t below(std::int64_t bound);

  /// In (-1, 1).
  double uniform();

  Device& device;
  const Options& options;
  const detail::CudaLauncher user_kernel_on_cuda;
  Report report;
  std::vector<std::string> unmatched = options.only;  ///< Those that have selected no case so far.

 private:
  std::uint64_t bits();

  std::uint64_t state_ = 0;
  std::size_t cases_of_check_ = 0;
  std::string check_;
  std::string last_launch_;
};

void check_memory(Suite& suite);
void check_copies(Suite& suite);
void check_streams(Suite& suite);
void check_map(Suite& suite);
void check_cast(Suite& suite);
void check_fill(Suite& suite);
void check_iota(Suite& suite);
void check_user(Suite& suite);
void check_reduce(Suite& suite);
void check_arg_reduce(Suite& suite);
void check_scan(Suite& suite);
void check_sort(Suite& suite);
void check_search(Suite& suite);
void check_gather(Suite& suite);
void check_scatter(Suite& suite);
void check_compact(Suite& suite);
void check_matmul(Suite& suite);
void check_fft(Suite& suite);
void check_factorise(Suite& suite);

}  // namespace xpsim::contract
