// Gather, Scatter and Compact.
#include <utility>

#include <xpsim/errors.hpp>

#include "suite.hpp"

namespace xpsim::contract {
namespace {

using enum Layout;

struct Selection {
  Extents whole_shape;
  std::size_t indexed_axes;
  Extents index_shape;
  Layout whole_layout, index_layout, part_layout;

  Extents part_shape() const {
    Extents shape = index_shape;
    for (std::size_t axis = indexed_axes; axis < whole_shape.size(); ++axis)
      shape.push_back(whole_shape[axis]);
    return shape;
  }
  std::int64_t row_size() const {
    return Tensor{bool_, part_shape()}.size() / Tensor{bool_, index_shape}.size();
  }

  /// The row of the whole that the indices name at their element s.
  std::int64_t row(const Tensors& reads, std::int64_t s) const {
    std::int64_t found = 0;
    for (std::size_t axis = 0; axis < indexed_axes; ++axis) {
      const auto index = static_cast<std::int64_t>(reads[axis + 1][s].integer);
      found = found * whole_shape[axis] + (index < 0 ? index + whole_shape[axis] : index);
    }
    return found;
  }
};

const std::vector<Selection>& selections() {
  static const std::vector<Selection> all{{{400}, 1, {300}, contiguous, shifted, contiguous},
                                          {{7, 3, 2}, 1, {2, 3}, reversed, gapped, gapped},
                                          {{4, 5, 3}, 2, {3, 2}, gapped, reversed, reversed},
                                          {{3, 4, 2}, 3, {5}, columns, contiguous, shifted},
                                          {{4, 6}, 1, {}, contiguous, contiguous, contiguous}};
  return all;
}

void gather_case(Suite& suite, DType dtype, const Selection& selection, bool checked) {
  Tensors reads{suite.tensor(dtype, selection.whole_shape, selection.whole_layout)};
  for (std::size_t axis = 0; axis < selection.indexed_axes; ++axis) {
    const std::int64_t extent = selection.whole_shape[axis];
    reads.push_back(suite.tensor(suite.index_dtype(), selection.index_shape,
                                 axis == 1 ? broadcast : selection.index_layout,
                                 [&](std::int64_t) { return whole(suite.below(2 * extent) - extent); }));
  }
  const Tensor write{dtype, selection.part_shape(), selection.part_layout};
  const std::int64_t row_size = selection.row_size();
  std::vector<Value> expected;
  for (std::int64_t i = 0; i < write.size(); ++i) {
    expected.push_back(reads[0][selection.row(reads, i / row_size) * row_size + i % row_size]);
  }
  expect_values(suite.launch(kernel::Gather{checked}, reads, {write})[0], expected);
}

void scatter_case(Suite& suite, DType dtype, const Selection& selection, Layout values_layout) {
  const Tensor target = suite.tensor(dtype, selection.whole_shape, selection.whole_layout);
  const std::int64_t row_size = selection.row_size();
  Extents rows;
  for (std::int64_t row = 0; row < target.size() / row_size; ++row) {
    rows.push_back(row);
    std::swap(rows.back(), rows.data()[suite.below(row + 1)]);
  }
  Tensors reads{suite.tensor(dtype, selection.part_shape(), values_layout)};
  auto step = static_cast<std::int64_t>(rows.size());
  for (std::size_t axis = 0; axis < selection.indexed_axes; ++axis) {
    const std::int64_t extent = selection.whole_shape[axis];
    step /= extent;
    reads.push_back(suite.tensor(suite.index_dtype(), selection.index_shape, selection.index_layout,
                                 [&](std::int64_t s) { return whole(rows.data()[s] / step % extent); }));
  }
  Tensor expected = target;
  for (std::int64_t i = 0; i < reads[0].size(); ++i) {
    expected[selection.row(reads, i / row_size) * row_size + i % row_size] = reads[0][i];
  }
  expect_values(suite.launch(kernel::Scatter{}, reads, {target})[0], expected.values);
}

// One element in `rarity` is true. The write has room for all but `missing` of them.
void compact_case(Suite& suite, std::int64_t count, std::int64_t rarity, std::int64_t missing) {
  const Tensor mask = suite.tensor(bool_, {count}, shifted, [&](std::int64_t i) {
    return whole(i == count - 1 || suite.below(rarity) == 0 ? 1 + suite.below(255) : 0);
  });
  std::vector<Value> expected;
  for (std::int64_t i = 0; i < count; ++i) {
    if (mask[i].integer != 0) expected.push_back(whole(i));
  }
  const Tensor write{suite.index_dtype(), {static_cast<std::int64_t>(expected.size()) - missing}};
  expect_values(suite.launch(kernel::Compact{}, {mask}, {write})[0], expected);
}

}  // namespace

void check_gather(Suite& suite) {
  for (const bool checked : {true, false}) {
    for (const DType dtype : suite.declared(dtypes::all)) {
      for (const Selection& selection : selections()) {
        suite.run("gather", checked ? "checked" : "unchecked",
                  [&] { gather_case(suite, dtype, selection, checked); });
      }
    }
  }
  for (const std::int64_t stray : {5, -6, 1 << 30, -(1 << 30)}) {
    suite.run("gather", "out_of_range", [&] {
      const DType dtype = suite.device.info().default_real;
      const Tensor index{suite.index_dtype(), {3}, contiguous, {whole(4), whole(stray), whole(-5)}};
      try {
        suite.launch(kernel::Gather{}, {suite.tensor(dtype, {5}), index}, {{dtype, {3}}});
      } catch (const IndexError&) {
        return;
      }
      throw Breach{"the index " + std::to_string(stray) + " threw no IndexError"};
    });
  }
}

void check_scatter(Suite& suite) {
  for (const DType dtype : suite.declared(dtypes::all)) {
    for (const Selection& selection : selections()) {
      for (const Layout layout : {selection.part_layout, broadcast}) {
        suite.run("scatter", "", [&] { scatter_case(suite, dtype, selection, layout); });
      }
    }
  }
}

void check_compact(Suite& suite) {
  for (const std::int64_t count : {1, 70, 9001}) {
    for (const std::int64_t rarity : {1, 2, 500}) {
      suite.run("compact", "", [&] { compact_case(suite, count, rarity, 0); });
    }
  }
  suite.run("compact", "", [&] { compact_case(suite, 70, 1, 9); });
}

}  // namespace xpsim::contract
