#include <cmath>
#include <complex>
#include <cstring>

#include <xpsim/catch2/detail/verdicts.hpp>
#include <xpsim/detail/message.hpp>
#include <xpsim/transfer.hpp>

namespace xpsim::catch2::detail {
namespace {

using xpsim::detail::fits;
using xpsim::detail::join;
using xpsim::detail::to_element;

constexpr std::size_t differences_shown = 5;

bool is_close(const Scalar& actual, const Scalar& expected, double relative, double absolute) {
  const double allowed = absolute + relative * std::hypot(expected.real(), expected.imag());
  // A double cannot tell large integers apart.
  for (const DType wide : {int64, uint64}) {
    if (!fits(actual, wide) || !fits(expected, wide)) continue;
    const auto gap =
        to_element(actual, wide).as<std::uint64_t>() - to_element(expected, wide).as<std::uint64_t>();
    const bool above = wide == int64 ? actual.as<std::int64_t>() >= expected.as<std::int64_t>()
                                     : actual.as<std::uint64_t>() >= expected.as<std::uint64_t>();
    return static_cast<double>(above ? gap : 0 - gap) <= allowed;
  }
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  if (same(actual.real(), expected.real()) && same(actual.imag(), expected.imag())) return true;
  const double distance = std::hypot(actual.real() - expected.real(), actual.imag() - expected.imag());
  return std::isfinite(distance) && distance <= allowed;
}

Dims index_of(std::size_t position, const Shape& shape) {
  Dims index = shape;
  auto rest = static_cast<std::int64_t>(position);
  for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) index[axis] = rest % shape[axis];
  return index;
}

}  // namespace

std::vector<Scalar> values_of(const Array& x) {
  std::vector<std::byte> bytes(x.nbytes());
  xpsim::detail::peek(x, bytes.data());
  std::vector<Scalar> values;
  for (std::size_t offset = 0; offset < bytes.size(); offset += itemsize(x.dtype())) {
    Element element;
    std::memcpy(element.bytes, &bytes[offset], itemsize(x.dtype()));
    values.push_back(xpsim::detail::from_element(element, x.dtype()));
  }
  return values;
}

Verdict differences(const Array& actual, const std::vector<Scalar>& expected, const Tolerance& tolerance) {
  const std::vector<Scalar> values = values_of(actual);
  if (values.size() != expected.size())
    return join({"It has ", values.size(), " elements, not ", expected.size(), "."});

  const bool floating = dtypes::floating.contains(actual.dtype());
  const double relative = tolerance.relative.value_or(floating ? 100 * finfo(actual.dtype()).eps : 0);
  std::size_t count = 0;
  std::string shown;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (is_close(values[i], expected[i], relative, tolerance.absolute) || ++count > differences_shown)
      continue;
    shown += join({"\n  at ", index_of(i, actual.shape()), ": ", values[i].to_string(), ", expected ",
                   expected[i].to_string()});
  }
  if (count == 0) return std::nullopt;
  return join({count, " of ", values.size(), " elements differ:", shown});
}

}  // namespace xpsim::catch2::detail
