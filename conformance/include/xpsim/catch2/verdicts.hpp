// The checks behind the matchers and the fixture. They do not depend on Catch2, so they are compiled once.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <xpsim/array.hpp>
#include <xpsim/failure.hpp>
#include <xpsim/ledger.hpp>
#include <xpsim/scope.hpp>

namespace xpsim::catch2 {

/// Two numbers are close if |actual - expected| <= absolute + relative * |expected|.
struct Tolerance {
  /// By default 100 times the epsilon of the array's dtype, or 0 if that is not floating.
  std::optional<double> relative{};
  double absolute = 0;
};

/// A piece of code for a matcher to run.
using Code = std::function<void()>;

namespace detail {

/// What is wrong, or nothing.
using Verdict = std::optional<std::string>;

std::vector<Scalar> values_of(const Array& x);
Verdict differences(const Array& actual, const std::vector<Scalar>& expected, const Tolerance& tolerance);
Verdict over_budget(const Code& code, const Limits& limits);
Verdict unclean_failure(const Code& code, const DeviceRef& device, const FailAt& at);
Verdict leaks_on_failure(const Code& code, const DeviceRef& device);
Verdict missing_fault(const Code& code, const std::string& text);

/// Watches allocations from its construction on.
class LeakWatch {
 public:
  LeakWatch();

  /// The memory that is still held, and the races that destructors have found.
  std::vector<std::string> findings() const;

 private:
  class Allocations;
  std::shared_ptr<Allocations> allocations_;
  std::vector<std::pair<DeviceRef, std::size_t>> bytes_before_;
  ObserverScope scope_;
};

}  // namespace detail
}  // namespace xpsim::catch2
