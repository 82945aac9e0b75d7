// The kernels that work along the middle axis of [outer, n, inner], and Search.
#include <algorithm>
#include <cmath>

#include "scalar_reference.hpp"
#include "suite.hpp"

namespace xpsim::contract {
namespace {

using enum Layout;
using Line = std::vector<Value>;

struct Block {
  std::int64_t outer, n, inner;
  Layout layout;
};

// Calls body(dtype, block) as a case. Only two dtypes get the lines that a parallel device must split.
void over_blocks(Suite& suite, const char* group, const char* name, DTypeSet dtypes,
                 Callback<void, DType, const Block&> body) {
  static constexpr Block small[] = {{1, 1, 1, contiguous}, {3, 37, 1, shifted},  {2, 9, 5, gapped},
                                    {3, 20, 2, reversed},  {4, 3, 3, broadcast}, {1, 6, 4, repeated}};
  static constexpr Block large[] = {
      {1, 17001, 1, contiguous}, {2, 2500, 3, contiguous}, {301, 5, 1, contiguous}, {1, 130, 70, contiguous}};
  const std::vector<DType> declared = suite.declared(dtypes);
  for (const DType dtype : declared) {
    for (const Block& block : small) suite.run(group, name, [&] { body(dtype, block); });
    if (dtype != int32 && dtype != suite.device.info().default_real && declared.size() > 1) continue;
    for (const Block& block : large) suite.run(group, name, [&] { body(dtype, block); });
  }
}

// Applies `function` to each line, and lays its results along the middle axis.
Line along_axis(const Tensor& input, Callback<Line, const Line&> function) {
  const std::int64_t outer = input.shape[0], n = input.shape[1], inner = input.shape[2];
  Line all;
  for (std::int64_t o = 0; o < outer; ++o) {
    for (std::int64_t i = 0; i < inner; ++i) {
      Line line;
      for (std::int64_t j = 0; j < n; ++j) line.push_back(input[(o * n + j) * inner + i]);
      const Line result = function(line);
      const auto length = static_cast<std::int64_t>(result.size());
      all.resize(static_cast<std::size_t>(outer * length * inner));
      for (std::int64_t j = 0; j < length; ++j) all.data()[(o * length + j) * inner + i] = result.data()[j];
    }
  }
  return all;
}

// Sort's order: NaN is above every number.
bool is_below(const Value& a, const Value& b) {
  if (a.integer != b.integer) return a.integer < b.integer;
  return a.real() < b.real() || (std::isnan(b.real()) && !std::isnan(a.real()));
}

// Many ties. Every other tensor has NaN in some of its lines.
Tensor comparable(Suite& suite, DType dtype, const Extents& shape, Layout layout, std::int64_t n) {
  const bool with_nan = suite.below(2) == 0;
  const Tensor common = suite.tensor(dtype, {n / 4 + 2});
  return suite.tensor(dtype, shape, layout, [&](std::int64_t) {
    if (is_floating(dtype) && with_nan && suite.below(n) < 2)
      return floating(suite.below(2) == 0 ? not_a_number : -not_a_number);
    if (is_floating(dtype) && suite.below(n + 8) < 4) {
      return floating(std::array{0.0, -0.0, infinity, -infinity}[static_cast<std::size_t>(suite.below(4))]);
    }
    return common[suite.below(common.size())];
  });
}

Tensor comparable(Suite& suite, DType dtype, const Block& block) {
  return comparable(suite, dtype, {block.outer, block.n, block.inner}, block.layout, block.n);
}

// A running sum or product, in which no order of evaluation overflows or reaches zero.
struct Accumulation {
  Accumulation(Suite& suite, bool product, DType dtype, const Block& block)
      : op(product ? ElementwiseOp::multiply : ElementwiseOp::add),
        input(suite.tensor(dtype, {block.outer, block.n, block.inner}, block.layout, [&](std::int64_t) {
          const Value value = suite.any(dtype);
          if (!product) return value;
          const Complex factor = std::exp(value.number * (is_floating(dtype) ? 0.02 : 0.0));
          return Value{value.integer | 1, suite.below(2) == 0 ? factor : -factor};
        })) {
    // Rounding errors add up like a random walk, and so do the partial sums that they scale with.
    const auto n = static_cast<double>(block.n);
    const double slack = 16 * epsilon(dtype);
    tolerance = product ? Tolerance{slack * std::sqrt(n), 0, false} : Tolerance{slack, slack * n, false};
  }

  Line running(Line line) const {
    const DType wide = !is_floating(input.dtype) ? input.dtype
                       : is_complex(input.dtype) ? complex128
                                                 : float64;
    for (std::size_t j = 1; j < line.size(); ++j)
      line[j] = fit(reference(op, wide, line[j - 1], line[j], {}), wide);
    return line;
  }

  ElementwiseOp op;
  Tensor input;
  Tolerance tolerance;
};

std::size_t extreme_position(const Line& line, bool greatest) {
  std::size_t best = 0;
  for (std::size_t j = 0; j < line.size(); ++j) {
    if (std::isnan(line[j].real())) return j;
    if (greatest ? is_below(line[best], line[j]) : is_below(line[j], line[best])) best = j;
  }
  return best;
}

Line sorted_positions(const Line& line, bool descending) {
  Line positions;
  for (std::size_t j = 0; j < line.size(); ++j) positions.push_back(whole(j));
  std::sort(positions.begin(), positions.end(), [&](const Value& p, const Value& q) {
    const Value &a = line[static_cast<std::size_t>(p.integer)],
                &b = line[static_cast<std::size_t>(q.integer)];
    if (is_below(a, b)) return !descending;
    return is_below(b, a) ? descending : p.integer < q.integer;
  });
  return positions;
}

Line sorted_values(const Line& line, bool descending) {
  Line values = sorted_positions(line, descending);
  for (Value& value : values) value = line[static_cast<std::size_t>(value.integer)];
  return values;
}

// The elements that a permutation of each line names. Throws Breach if it is none.
Tensor permuted(const Tensor& input, const Tensor& positions) {
  const std::int64_t n = input.shape[1], inner = input.shape[2];
  Tensor values = input;
  std::vector<char> taken(input.values.size());
  for (std::int64_t i = 0; i < input.size(); ++i) {
    expect(positions[i].integer >= 0 && positions[i].integer < n, "a position is out of range");
    const std::int64_t source = i + (static_cast<std::int64_t>(positions[i].integer) - i / inner % n) * inner;
    expect(taken.data()[source]++ == 0, "a position comes twice");
    values[i] = input[source];
  }
  return values;
}

void sort_case(Suite& suite, kernel::Sort sort, DType dtype, const Block& block) {
  sort.descending = suite.below(2) == 0;
  const Tensor input = comparable(suite, dtype, block);
  const Tensor result =
      suite.launch(sort, {input}, {{sort.indices ? suite.index_dtype() : dtype, input.shape}})[0];
  const bool exact_positions = sort.indices && sort.stable;
  const Line expected = along_axis(input, [&](const Line& line) {
    return (exact_positions ? sorted_positions : sorted_values)(line, sort.descending);
  });
  expect_values(sort.indices && !sort.stable ? permuted(input, result) : result, expected,
                {.signed_zeros = sort.stable});
}

}  // namespace

void check_reduce(Suite& suite) {
  using Op = kernel::Reduce::Op;
  for (const Op op : {Op::sum, Op::prod}) {
    over_blocks(
        suite, "reduce", op == Op::sum ? "sum" : "prod", dtypes::numeric,
        [&](DType dtype, const Block& block) {
          const Accumulation total(suite, op == Op::prod, dtype, block);
          expect_values(
              suite.launch(kernel::Reduce{op}, {total.input}, {{dtype, {block.outer, block.inner}}})[0],
              along_axis(total.input, [&](const Line& line) { return Line{total.running(line).back()}; }),
              total.tolerance);
        });
  }
  for (const Op op : {Op::min, Op::max}) {
    const DTypeSet ordered = dtypes::real_numeric | dtypes::boolean;
    over_blocks(
        suite, "reduce", op == Op::min ? "min" : "max", ordered, [&](DType dtype, const Block& block) {
          const Tensor input = comparable(suite, dtype, block);
          expect_values(
              suite.launch(kernel::Reduce{op}, {input}, {{dtype, {block.outer, block.inner}}})[0],
              along_axis(input,
                         [&](const Line& line) { return Line{line[extreme_position(line, op == Op::max)]}; }),
              {.signed_zeros = false});
        });
  }
  over_blocks(suite, "reduce", "count", dtypes::boolean, [&](DType dtype, const Block& block) {
    const Tensor input = suite.tensor(dtype, {block.outer, block.n, block.inner}, block.layout,
                                      [&](std::int64_t) { return whole(suite.below(3)); });
    const Line expected = along_axis(input, [](const Line& line) {
      return Line{
          whole(std::count_if(line.begin(), line.end(), [](const Value& v) { return v.integer != 0; }))};
    });
    const Tensor write{suite.index_dtype(), {block.outer, block.inner}};
    expect_values(suite.launch(kernel::Reduce{Op::count}, {input}, {write})[0], expected);
  });
}

void check_arg_reduce(Suite& suite) {
  using Op = kernel::ArgReduce::Op;
  for (const Op op : {Op::min, Op::max}) {
    over_blocks(suite, "arg_reduce", op == Op::min ? "min" : "max", dtypes::real_numeric,
                [&](DType dtype, const Block& block) {
                  const Tensor input = comparable(suite, dtype, block);
                  const Tensor write{suite.index_dtype(), {block.outer, block.inner}};
                  expect_values(suite.launch(kernel::ArgReduce{op}, {input}, {write})[0],
                                along_axis(input, [&](const Line& line) {
                                  return Line{whole(extreme_position(line, op == Op::max))};
                                }));
                });
  }
}

void check_scan(Suite& suite) {
  using Op = kernel::Scan::Op;
  for (const Op op : {Op::sum, Op::prod}) {
    over_blocks(suite, "scan", op == Op::sum ? "sum" : "prod", dtypes::numeric,
                [&](DType dtype, const Block& block) {
                  const Accumulation total(suite, op == Op::prod, dtype, block);
                  const Layout layout = block.layout == reversed ? gapped
                                        : block.layout == gapped ? reversed
                                                                 : contiguous;
                  expect_values(
                      suite.launch(kernel::Scan{op}, {total.input}, {{dtype, total.input.shape, layout}})[0],
                      along_axis(total.input, [&](const Line& line) { return total.running(line); }),
                      total.tolerance);
                });
  }
}

void check_sort(Suite& suite) {
  const auto run = [&](const char* name, kernel::Sort sort, DTypeSet dtypes) {
    over_blocks(suite, "sort", name, dtypes,
                [&](DType dtype, const Block& block) { sort_case(suite, sort, dtype, block); });
  };
  run("values", {}, dtypes::real_numeric | dtypes::boolean);
  run("indices", {.indices = true}, dtypes::real_numeric | dtypes::boolean);
  run("unstable_values", {.stable = false}, {int8, float32});
  run("unstable_indices", {.indices = true, .stable = false}, {int8, float32});
}

void check_search(Suite& suite) {
  for (const bool right : {false, true}) {
    for (const DType dtype : suite.declared(dtypes::real_numeric)) {
      for (const std::int64_t n : {1, 16, 61}) {
        suite.run("search", right ? "right" : "left", [&] {
          const Tensor values = comparable(suite, dtype, {300}, shifted, 30);
          const Tensor sorted{dtype,
                              {n},
                              contiguous,
                              sorted_values({values.values.begin(), values.values.begin() + n}, false)};
          Line expected;
          for (const Value& value : values.values) {
            expected.push_back(
                whole(std::count_if(sorted.values.begin(), sorted.values.end(), [&](const Value& v) {
                  return right ? !is_below(value, v) : is_below(v, value);
                })));
          }
          const Tensor write{suite.index_dtype(), values.shape};
          expect_values(suite.launch(kernel::Search{right}, {sorted, values}, {write})[0], expected);
        });
      }
    }
  }
}

}  // namespace xpsim::contract
