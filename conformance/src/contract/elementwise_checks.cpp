// Map, Cast, Fill, Iota and a user's kernel.
#include <cmath>
#include <utility>

#include "scalar_reference.hpp"
#include "suite.hpp"

namespace xpsim::contract {
namespace {

using Op = ElementwiseOp;
using enum Layout;

struct Arrangement {
  Extents shape;
  std::array<Layout, 3> reads;
  Layout write;
};

// The first is long enough for every pair of edge values.
const std::vector<Arrangement>& arrangements() {
  static const std::vector<Arrangement> all{{{301}, {contiguous, shifted, contiguous}, shifted},
                                            {{3, 1, 4, 5}, {reversed, broadcast, gapped}, gapped},
                                            {{5, 7}, {gapped, immediate, immediate}, in_place},
                                            {{2, 9}, {immediate, repeated, contiguous}, reversed},
                                            {{}, {contiguous, contiguous, contiguous}, contiguous}};
  return all;
}

constexpr std::int64_t edge_count = 12;

Value edge_value(DType dtype, std::int64_t which) {
  const auto i = static_cast<std::size_t>(which % edge_count);
  if (dtype == bool_) return whole(std::array{0, 1, 0, 2, 0, 255}[i % 6]);
  if (is_floating(dtype)) {
    constexpr std::array<double, edge_count> edges{0.0, -0.0, 1,  -1,       0.5,       -1.5,
                                                   2.5, 3,    -7, infinity, -infinity, not_a_number};
    return floating({edges[i], edges[i * 5 % edge_count]});
  }
  const Wide half = Wide{1} << (8 * itemsize(dtype) - 1);
  return whole(std::array<Wide, edge_count>{0, 1, -1, 2, -2, 3, 7, -7, 100, half, half - 1, half + 1}[i]);
}

// The standard's special cases for complex functions have tests of their own; a contract that any
// vendor's library can meet keeps to ordinary values.
bool takes_complex_edges(Op op) {
  return info_of(op).result == ElementwiseInfo::Result::boolean || op == Op::where || op == Op::conj ||
         op == Op::real || op == Op::imag || op == Op::negative || op == Op::add;
}

Value operand_value(Suite& suite, Op op, DType dtype, std::size_t position, std::int64_t i) {
  if (position == 1 && (op == Op::bitwise_left_shift || op == Op::bitwise_right_shift)) {
    return whole(suite.below(static_cast<std::int64_t>(8 * itemsize(dtype)) + 3));
  }
  if (position == 1 && op == Op::pow && !is_floating(dtype)) return whole(suite.below(12));
  const bool at_edges =
      i > 0 && i <= edge_count * edge_count && (!is_complex(dtype) || takes_complex_edges(op));
  Value value = at_edges ? edge_value(dtype, position == 1 ? i / edge_count : i + 5 * (position / 2))
                         : suite.any(dtype);
  if (op == Op::where && position > 0 && dtype == bool_) return whole(value.integer != 0);
  if (op == Op::floor_divide && is_floating(dtype)) {
    // The standard allows two results for an infinity, and eighths keep the quotient off an integer's edge.
    return floating(std::isinf(value.real()) ? 5 : std::round(value.real() * 8) / 8);
  }
  if (op == Op::clip && position > 0) {
    // Every min is at most 3, and every max at least 3.
    value = fit(value, dtype);
    if (position == 1 ? value.real() > 3 : value.real() < 3) return whole(3);
  }
  return value;
}

void map_case(Suite& suite, const ElementwiseInfo& op, DType dtype, const Arrangement& arrangement) {
  Tensors reads;
  for (std::size_t position = 0; position < static_cast<std::size_t>(op.arity); ++position) {
    const DType own = op.op == Op::where && position == 0 ? bool_ : dtype;
    const Layout layout =
        op.arity == 1 && arrangement.reads[0] == immediate ? repeated : arrangement.reads[position];
    reads.push_back(suite.tensor(own, arrangement.shape, layout, [&](std::int64_t i) {
      return operand_value(suite, op.op, own, position, i);
    }));
  }
  Tensor write{op.result_dtype(dtype), arrangement.shape, arrangement.write};
  if (write.layout == in_place && write.dtype != reads[0].dtype) write.layout = columns;

  std::vector<Value> expected;
  for (std::int64_t i = 0; i < write.size(); ++i) {
    expected.push_back(reference(op.op, dtype, reads[0][i], reads[op.arity > 1 ? 1 : 0][i], reads.back()[i]));
  }
  expect_values(suite.launch(kernel::Map{op.op}, reads, {write})[0], expected, tolerance_of(op.op, dtype));
}

Value cast_input(Suite& suite, DType from, DType to, std::int64_t i) {
  if (is_floating(from) && dtypes::integral.contains(to)) {
    const double scaled = std::ldexp(
        suite.uniform(), static_cast<int>(suite.below(8 * static_cast<std::int64_t>(itemsize(to)) - 1)));
    return floating(dtypes::signed_integer.contains(to) ? scaled : std::abs(scaled) * 3);
  }
  return i < edge_count && (from != bool_ || to != bool_) ? edge_value(from, i) : suite.any(from);
}

Value cast_result(const Value& value, DType from, DType to) {
  if (to == bool_) return whole(value.number != 0.0);
  if (from == bool_) return whole(value.integer != 0);
  if (is_floating(from)) return is_floating(to) ? value : whole(static_cast<Wide>(value.real()));
  // By way of double, a wide integer would be rounded twice.
  return real_dtype(to) == float32 ? floating(static_cast<float>(value.integer)) : value;
}

void cast_case(Suite& suite, DType from, DType to, const Extents& shape, Layout read, Layout write) {
  const Tensor source =
      suite.tensor(from, shape, read, [&](std::int64_t i) { return cast_input(suite, from, to, i); });
  std::vector<Value> expected;
  for (const Value& value : source.values) expected.push_back(cast_result(value, from, to));
  expect_values(suite.launch(kernel::Cast{}, {source}, {{to, shape, write}})[0], expected);
}

void iota_case(Suite& suite, DType dtype, std::int64_t count, Layout layout) {
  const DType wide = is_floating(dtype) ? float64 : uint64;
  const Value start = suite.any(wide), step = suite.any(wide);
  std::vector<Value> expected;
  for (std::int64_t i = 0; i < count; ++i) {
    expected.push_back(
        {start.integer + i * step.integer, start.real() + static_cast<double>(i) * step.real()});
  }
  const kernel::Iota iota{encode(start, wide), encode(step, wide)};
  expect_values(suite.launch(iota, {}, {{dtype, {count}, layout}})[0], expected);
}

// It adds, so that an index that runs twice shows.
void reverse_bytes(void* closure, std::span<const View> reads, std::span<const View> writes,
                   std::size_t first, std::size_t last) {
  const std::size_t count = *static_cast<const std::size_t*>(closure);
  for (std::size_t i = first; i < last; ++i) {
    static_cast<std::uint8_t*>(writes[0].address)[i] +=
        static_cast<const std::uint8_t*>(reads[0].address)[count - 1 - i];
  }
}

}  // namespace

void check_map(Suite& suite) {
  for (const ElementwiseInfo& op : elementwise_ops) {
    for (const DType dtype : suite.declared(op.accepts)) {
      for (const Arrangement& arrangement : arrangements()) {
        suite.run("map", op.name, [&] { map_case(suite, op, dtype, arrangement); });
      }
    }
  }
  const Arrangement many_axes{Extents(12, 2), {columns, reversed}, gapped};
  const Arrangement long_rows{{3, 20011}, {contiguous, broadcast}, contiguous};
  for (const Arrangement* arrangement : {&many_axes, &long_rows}) {
    suite.run("map", "large", [&] {
      map_case(suite, info_of(Op::subtract), suite.device.info().default_real, *arrangement);
    });
  }
}

void check_cast(Suite& suite) {
  for (const DType from : suite.declared(dtypes::all)) {
    for (const DType to :
         suite.declared(is_complex(from) ? dtypes::complex_floating | dtypes::boolean : dtypes::all)) {
      suite.run("cast", name_of(from), [&] { cast_case(suite, from, to, {70}, shifted, contiguous); });
      suite.run("cast", name_of(from), [&] { cast_case(suite, from, to, {3, 5, 2}, reversed, gapped); });
    }
    for (const Layout read : {columns, broadcast, repeated}) {
      suite.run("cast", name_of(from), [&] { cast_case(suite, from, from, {37, 41}, read, shifted); });
    }
  }
}

void check_fill(Suite& suite) {
  for (const DType dtype : suite.declared(dtypes::all)) {
    for (const Arrangement& arrangement : arrangements()) {
      suite.run("fill", "", [&] {
        const Tensor write{dtype, arrangement.shape,
                           arrangement.write == in_place ? columns : arrangement.write};
        const Tensor filled = suite.tensor(dtype, write.shape, immediate);
        expect_values(suite.launch(kernel::Fill{encode(filled[0], dtype)}, {}, {write})[0], filled.values);
      });
    }
  }
}

void check_iota(Suite& suite) {
  for (const DType dtype : suite.declared(dtypes::real_numeric)) {
    for (const auto& row : {std::pair{1, contiguous}, {700, shifted}, {9, reversed}, {9, gapped}}) {
      suite.run("iota", "", [&] { iota_case(suite, dtype, row.first, row.second); });
    }
  }
}

void check_user(Suite& suite) {
  for (std::size_t count : {0U, 1U, 5000U}) {
    suite.run("user", "", [&] {
      const Extents shape{static_cast<std::int64_t>(count) + 2};
      const Tensor source = suite.tensor(uint8, shape), target = suite.tensor(uint8, shape, shifted);
      std::vector<Value> expected = target.values;
      for (std::size_t i = 0; i < count; ++i) expected[i].integer += source.values[count - 1 - i].integer;
      const kernel::User user{count, &count, reverse_bytes, suite.user_kernel_on_cuda};
      expect_values(suite.launch(user, {source}, {target})[0], expected);
    });
  }
}

}  // namespace xpsim::contract
