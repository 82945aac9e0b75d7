// The checks behind the matchers and the fixture. They do not depend on Catch2, so they are compiled once.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <xpsim/array.hpp>
#include <xpsim/catch2/tolerance.hpp>
#include <xpsim/failure.hpp>
#include <xpsim/ledger.hpp>
#include <xpsim/scope.hpp>

namespace xpsim::catch2::detail {

/// A piece of code for a matcher to run.
using Code = std::function<void()>;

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
  xpsim::detail::ObserverScope scope_;
};

}  // namespace xpsim::catch2::detail
