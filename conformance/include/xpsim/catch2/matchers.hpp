// Matchers for CHECK_THAT and REQUIRE_THAT: of arrays, and of code that is given as a lambda. They
// combine with &&, || and !. Hold one in `auto`: its type is private.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include <xpsim/catch2/detail/verdicts.hpp>
#include <xpsim/catch2/printing.hpp>

namespace xpsim::catch2 {

namespace detail {

/// A matcher whose description goes on to say what its last subject got wrong.
template <class Subject>
class Judge final : public MatcherBase<Subject> {
 public:
  Judge(std::string claim, std::function<Verdict(const Subject&)> judge)
      : claim_(std::move(claim)), judge_(std::move(judge)) {}

  bool match(const Subject& subject) const override {
    // Older versions of Catch2 keep the first description.
    if constexpr (requires { this->m_cachedToString; }) this->m_cachedToString.clear();
    verdict_ = judge_(subject);
    return !verdict_;
  }
  std::string describe() const override {
    return verdict_ && !verdict_->empty() ? claim_ + "\n" + *verdict_ : claim_;
  }

 private:
  std::string claim_;
  std::function<Verdict(const Subject&)> judge_;
  mutable Verdict verdict_;
};

inline Verdict unless(bool holds) { return holds ? Verdict() : Verdict(""); }

}  // namespace detail

/// The array has that device, dtype or shape.
inline detail::Judge<Array> IsOn(const DeviceRef& device) {
  return {"is on " + Catch::StringMaker<DeviceRef>::convert(device),
          [device](const Array& x) { return detail::unless(x.device() == device); }};
}

inline detail::Judge<Array> HasDType(DType dtype) {
  return {std::string("has dtype ") + name_of(dtype),
          [dtype](const Array& x) { return detail::unless(x.dtype() == dtype); }};
}

inline detail::Judge<Array> HasShape(const Shape& shape) {
  return {"has shape " + to_string(shape),
          [shape](const Array& x) { return detail::unless(x.shape() == shape); }};
}

/// The array's elements, in row-major order, are close to these. NaN matches NaN. It reads the array on
/// the current stream, and no ledger or budget counts that. A failure shows the first differences.
inline detail::Judge<Array> IsCloseTo(std::initializer_list<Scalar> expected,
                                      const Tolerance& tolerance = {}) {
  return {"is close to the expected values", [values = std::vector(expected), tolerance](const Array& x) {
            return detail::differences(x, values, tolerance);
          }};
}
template <class T>
detail::Judge<Array> IsCloseTo(const std::vector<T>& expected, const Tolerance& tolerance = {}) {
  return {"is close to the expected values",
          [values = std::vector<Scalar>(expected.begin(), expected.end()), tolerance](const Array& x) {
            return detail::differences(x, values, tolerance);
          }};
}

/// The same for an array of that shape, on any device and of any dtype.
inline detail::Judge<Array> IsCloseTo(const Array& expected, const Tolerance& tolerance = {}) {
  return {"is close to " + Catch::StringMaker<Array>::convert(expected),
          [shape = expected.shape(), values = detail::values_of(expected), tolerance](const Array& x) {
            return x.shape() == shape ? detail::differences(x, values, tolerance) : "The shapes differ.";
          }};
}

/// The code goes over none of the limits, as in StaysWithin({.syncs = 1, .to_host = 0}).
inline detail::Judge<detail::Code> StaysWithin(const Limits& limits) {
  return {"stays within its budget",
          [limits](const auto& code) { return detail::over_budget(code, limits); }};
}

/// The code reaches the step that is made to fail, as in {.transfer = 2}, and holds no more of the device's
/// memory afterwards. It may handle the error, or let it through.
inline detail::Judge<detail::Code> FailsCleanly(const DeviceRef& device, const FailAt& at) {
  return {"fails cleanly",
          [device, at](const auto& code) { return detail::unclean_failure(code, device, at); }};
}

/// The code leaks nothing, whichever of its allocations on the device fails. It runs once for each.
inline detail::Judge<detail::Code> SurvivesFailedAllocations(const DeviceRef& device) {
  return {"survives each failed allocation",
          [device](const auto& code) { return detail::leaks_on_failure(code, device); }};
}

/// The code touches device memory from the host, and the report of that contains `text`. It runs in a child
/// process, so its other effects are lost, and Catch2's assertions do not work inside it.
inline detail::Judge<detail::Code> FaultsOnDeviceMemory(const std::string& text = "") {
  return {"faults on device memory", [text](const auto& code) { return detail::missing_fault(code, text); }};
}

}  // namespace xpsim::catch2
