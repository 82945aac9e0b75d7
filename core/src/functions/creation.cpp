#include <xpsim/functions/creation.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include <xpsim/detail/device_dtypes.hpp>
#include <xpsim/functions/elementwise.hpp>

#include "primitives.hpp"

namespace xpsim {
namespace {

using detail::Call;
__extension__ using Wide = __int128;

Placement beside(const Array& x, const Placement& device) {
  return device.device ? device : Placement(x.device(), device.site);
}

// NaN spreads through whatever reads it. An integer gets a pattern that no count or index resembles.
Element poison(DType dtype) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  if (dtypes::complex_floating.contains(dtype))
    return detail::to_element(Scalar(std::complex(nan, nan)), dtype);
  if (!dtypes::integral.contains(dtype)) return detail::to_element(Scalar(nan), dtype);
  return Element::of(std::uint64_t{0xa5a5a5a5a5a5a5a5});
}

Array constant(const char* op, const Shape& shape, const Scalar& value, const Placement& device,
               std::optional<DType> dtype) {
  const Call call(op, device);
  return filled(call, shape, dtype.value_or(detail::default_dtype(call.info(), value.kind())), value);
}

Array unwritten(const char* op, const Shape& shape, const Placement& device, std::optional<DType> dtype) {
  const Call call(op, device);
  Array result = call.allocate(shape, dtype.value_or(call.info().default_real));
  const Element value = call.rules().poison_empty ? poison(result.dtype()) : Element{};
  call.launch(kernel::Fill{value, true}, {}, result.view());
  return result;
}

std::optional<Wide> exact_integer(const Scalar& value) {
  if (detail::fits(value, int64)) return value.as<std::int64_t>();
  if (detail::fits(value, uint64)) return value.as<std::uint64_t>();
  if (std::abs(value.real()) <= 0x1p65 && std::trunc(value.real()) == value.real())
    return static_cast<Wide>(value.real());
  return std::nullopt;
}

std::int64_t arange_length(const Call& call, const Scalar& start, const Scalar& stop, const Scalar& step) {
  const auto first = exact_integer(start);
  const auto last = exact_integer(stop);
  const auto stride = exact_integer(step);
  if (first && last && stride) {
    const Wide span = *stride > 0 ? *last - *first : *first - *last;
    const Wide length = span <= 0 ? 0 : (span - 1) / (*stride > 0 ? *stride : -*stride) + 1;
    if (length <= std::numeric_limits<std::int64_t>::max()) return static_cast<std::int64_t>(length);
  } else {
    const double span = stop.real() - start.real();
    const double steps = span / step.real();
    if (std::isnan(steps)) call.fail<ValueError>("cannot compute a length from NaN or from two infinities.");
    // The quotient may underflow where the first value is still short of stop.
    if (span == 0 || std::signbit(steps)) return 0;
    if (steps < 0x1p63) return std::max<std::int64_t>(1, static_cast<std::int64_t>(std::ceil(steps)));
  }
  call.fail<ValueError>("would make an array whose size overflows.");
}

// Libraries round the fractions of an integer linspace in different ways, so it may have none.
Array whole_linspace(const Call& call, const Scalar& start, const Scalar& stop, std::int64_t num,
                     std::int64_t steps, DType dtype) {
  const auto is_whole = [](const Scalar& end) {
    // Others compute in float64, which holds no larger range exactly.
    return end.kind() != Scalar::Kind::complex && std::abs(end.real()) <= 0x1p52 && exact_integer(end);
  };
  const bool whole_ends = dtypes::integral.contains(dtype) && is_whole(start) && is_whole(stop);
  const auto first = whole_ends ? start.as<std::int64_t>() : 0;
  const auto span = whole_ends ? stop.as<std::int64_t>() - first : 0;
  if (!whole_ends || span % steps != 0) {
    call.fail<TypeError>("takes only floating dtypes, unless every value is a whole number, and got ", dtype,
                         ". Round its result, and cast that with xp.astype().");
  }
  detail::to_element(start, dtype);  // These throw if an end does not fit.
  detail::to_element(stop, dtype);
  Array result = call.allocate({num}, dtype);
  call.launch(kernel::Iota{Element::of(first), Element::of(span / steps)}, {}, result.view());
  return result;
}

Array real_part(const Array& x, std::int64_t which) {
  const Array parts = detail::flat_parts(x);
  return parts.size() == x.size() ? parts : detail::narrowed(parts, 0, which, x.size(), 2);
}

Array triangle(const char* op, const Array& x, std::int64_t k, ElementwiseOp keep) {
  const Call call(op, {{"x", x}});
  if (x.ndim() < 2) call.fail<ValueError>("needs at least 2 dimensions, and x has shape ", x.shape(), ".");
  if (x.size() == 0) return call.allocate(x.shape(), x.dtype());
  const std::int64_t rows = x.shape()[x.shape().size() - 2];
  const std::int64_t columns = x.shape().back();
  const Array edge = detail::with_new_axis(positions(call, rows), 1) + std::clamp(k, -rows, columns);
  return where(detail::binary(keep, positions(call, columns), edge), x,
               x.dtype() == bool_ ? Scalar(false) : Scalar(0));
}

}  // namespace

Array asarray(const Scalar& value, const Placement& device, std::optional<DType> dtype) {
  const Call call("asarray", device);
  const DType chosen = dtype.value_or(detail::default_dtype(call.info(), value.kind()));
  call.require_supported(chosen);
  return from_host(detail::to_element(value, chosen).bytes, chosen, {}, device);
}

Array arange(const Scalar& start, const std::optional<Scalar>& stop, const Scalar& step,
             const Placement& device, std::optional<DType> dtype) {
  if (!stop) return arange(0, start, step, device, dtype);
  const Call call("arange", device);
  const Scalar::Kind kind = std::max({start.kind(), stop->kind(), step.kind(), Scalar::Kind::integer});
  if (kind == Scalar::Kind::complex)
    call.fail<TypeError>("takes real numbers. xp.linspace() takes complex ones.");
  const DType chosen = dtype.value_or(detail::default_dtype(call.info(), kind));
  require_kind(call, "dtype", chosen, dtypes::numeric);
  call.require_supported(chosen);
  if (step.real() == 0) call.fail<ValueError>("got a step of zero.");
  const std::int64_t length = arange_length(call, start, *stop, step);
  if (dtypes::floating.contains(chosen)) {
    const Array result = call.allocate({length}, real_dtype(chosen));
    ramp(call, result, start.real(), length > 1 ? step.real() : 0);
    return as_dtype(call, result, chosen);
  }
  if (length == 0) return call.allocate({0}, chosen);
  detail::to_element(start, chosen);  // Throws if it does not fit.
  const auto first = exact_integer(start);
  const auto stride = length > 1 ? exact_integer(step) : Wide{0};
  if (!first || !stride)
    call.fail<TypeError>("got a start or step that ", chosen, " cannot hold. Use a floating dtype.");
  const Wide last = *first + *stride * (length - 1);
  if (last < iinfo(chosen).min || last > iinfo(chosen).max) {
    call.fail<OverflowError>("runs up to ", stop->to_string(), ", which is out of bounds for ", chosen, ".");
  }
  Array result = call.allocate({length}, chosen);
  call.launch(kernel::Iota{Element::of(static_cast<std::uint64_t>(*first)),
                           Element::of(static_cast<std::uint64_t>(*stride))},
              {}, result.view());
  return result;
}

Array arange(const Scalar& stop, const Placement& device, std::optional<DType> dtype) {
  return arange(0, stop, 1, device, dtype);
}

Array linspace(const Scalar& start, const Scalar& stop, std::int64_t num, const Placement& device,
               std::optional<DType> dtype, bool endpoint) {
  const Call call("linspace", device);
  const Scalar::Kind kind = std::max({start.kind(), stop.kind(), Scalar::Kind::real});
  const DType chosen = dtype.value_or(detail::default_dtype(call.info(), kind));
  if (num < 0) call.fail<ValueError>("got num=", num, ", which must be non-negative.");
  const std::int64_t intervals = std::max<std::int64_t>(endpoint ? num - 1 : num, 1);
  if (!dtypes::floating.contains(chosen)) return whole_linspace(call, start, stop, num, intervals, chosen);
  if (kind == Scalar::Kind::complex) require_castable(call, complex_dtype(chosen), chosen);
  Array result = call.allocate({num}, chosen);
  if (num == 0) return result;
  const auto steps = static_cast<double>(intervals);
  const auto write = [&](std::int64_t which, double from, double to) {
    ramp(call, real_part(result, which), from,
         std::isinf(to - from) ? to / steps - from / steps : (to - from) / steps);
  };
  write(0, start.real(), stop.real());
  if (dtypes::complex_floating.contains(chosen)) write(1, start.imag(), stop.imag());
  // The ends are exact, whatever rounding or overflow did to the step.
  fill(call, detail::selected(result, 0, 0), start);
  if (endpoint && num > 1) fill(call, detail::selected(result, 0, num - 1), stop);
  return result;
}

Array eye(std::int64_t n_rows, std::optional<std::int64_t> n_cols, std::int64_t k, const Placement& device,
          std::optional<DType> dtype) {
  const Call call("eye", device);
  Array result = filled(call, {n_rows, n_cols.value_or(n_rows)}, dtype.value_or(call.info().default_real), 0);
  fill(call, detail::diagonal_view(result, k), 1);
  return result;
}

Array eye(std::int64_t n, const Placement& device, std::optional<DType> dtype) {
  return eye(n, n, 0, device, dtype);
}

Array empty(const Shape& shape, const Placement& device, std::optional<DType> dtype) {
  return unwritten("empty", shape, device, dtype);
}

Array zeros(const Shape& shape, const Placement& device, std::optional<DType> dtype) {
  return constant("zeros", shape, 0.0, device, dtype);
}

Array ones(const Shape& shape, const Placement& device, std::optional<DType> dtype) {
  return constant("ones", shape, 1.0, device, dtype);
}

Array full(const Shape& shape, const Scalar& fill_value, const Placement& device,
           std::optional<DType> dtype) {
  return constant("full", shape, fill_value, device, dtype);
}

Array empty_like(const Array& x, const Placement& device, std::optional<DType> dtype) {
  return unwritten("empty_like", x.shape(), beside(x, device), dtype.value_or(x.dtype()));
}

Array zeros_like(const Array& x, const Placement& device, std::optional<DType> dtype) {
  return constant("zeros_like", x.shape(), 0, beside(x, device), dtype.value_or(x.dtype()));
}

Array ones_like(const Array& x, const Placement& device, std::optional<DType> dtype) {
  return constant("ones_like", x.shape(), 1, beside(x, device), dtype.value_or(x.dtype()));
}

Array full_like(const Array& x, const Scalar& fill_value, const Placement& device,
                std::optional<DType> dtype) {
  return constant("full_like", x.shape(), fill_value, beside(x, device), dtype.value_or(x.dtype()));
}

std::vector<Array> meshgrid(std::span<const Array> arrays, std::string_view indexing) {
  if (indexing != "xy" && indexing != "ij") {
    detail::fail<ValueError>("meshgrid() takes indexing='xy' or 'ij', and got '", indexing, "'.");
  }
  if (arrays.empty()) return {};
  const Call call("meshgrid", "arrays", arrays);
  const auto axis_of = [&](std::size_t i) {
    return indexing == "xy" && arrays.size() > 1 && i < 2 ? 1 - i : i;
  };
  Shape shape = Shape::filled(arrays.size(), 0);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].ndim() > 1)
      call.fail<ValueError>("takes 1-D arrays, and got the shape ", arrays[i].shape(), ".");
    if (arrays[i].dtype() != arrays[0].dtype()) {
      call.fail<ValueError>("takes arrays of one dtype, and got ", arrays[0].dtype(), " and ",
                            arrays[i].dtype(), ".");
    }
    shape[axis_of(i)] = arrays[i].size();
  }
  std::vector<Array> grids;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    grids.push_back(call.allocate(shape, arrays[i].dtype()));
    Shape line = Shape::filled(arrays.size(), 1);
    line[axis_of(i)] = arrays[i].size();
    store(call, grids.back(), reshaped(call, arrays[i], line));
  }
  return grids;
}

Array tril(const Array& x, std::int64_t k) { return triangle("tril", x, k, ElementwiseOp::less_equal); }
Array triu(const Array& x, std::int64_t k) { return triangle("triu", x, k, ElementwiseOp::greater_equal); }

}  // namespace xpsim
