// Walking strided operands of one shape in 2-D tiles, and copying such tiles.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include <xpsim/kernel.hpp>
#include <xpsim/shape.hpp>

#include "host/elements.hpp"
#include "host/pace.hpp"

namespace xpsim::host {

/// The bytes of a buffer that should stay in the first-level cache.
inline constexpr std::int64_t block_bytes = 4096;

/// How an operand's elements are spaced. With no strides, one element stands for all.
struct Spacing {
  const std::int64_t* strides = nullptr;
  std::int64_t itemsize = 0;
};

inline Spacing spacing_of(const View& view) {
  return {view.immediate != nullptr ? nullptr : view.strides.data(), bytes_per_element(view.dtype)};
}

inline const std::byte* first_byte(const View& view) {
  return view.immediate != nullptr ? view.immediate->bytes : elements_of<std::byte>(view);
}

inline bool is_contiguous(const View& view) {
  std::int64_t expected = 1;
  for (std::size_t axis = view.shape.size(); axis-- > 0;) {
    if (view.strides[axis] != expected && view.shape[axis] != 1) return false;
    expected *= view.shape[axis];
  }
  return true;
}

/// The bytes between a tile's rows, and between its columns.
struct Steps {
  std::int64_t row, column;
};

/// Visits every index once, in the first operand's memory order, with axes merged where they can be:
///   do { ... } while (tiles.next());
/// After the last tile it stands at the first again.
class Tiles {
 public:
  static constexpr std::size_t max_operands = 4;

  /// No tile has more than `capacity` elements.
  Tiles(std::span<const std::int64_t> shape, std::span<const Spacing> operands, std::int64_t capacity);
  Tiles(std::span<const std::int64_t> shape, std::initializer_list<Spacing> operands,
        std::int64_t capacity = 4096)
      : Tiles(shape, std::span(operands.begin(), operands.size()), capacity) {}

  std::int64_t columns() const { return axes_[0].span(); }
  std::int64_t rows() const { return axes_[1].span(); }
  Steps steps(std::size_t operand) const { return {axes_[1].step[operand], axes_[0].step[operand]}; }

  /// The bytes from the operand's first element to this tile's.
  std::int64_t offset(std::size_t operand) const { return offsets_[operand]; }

  bool next();

 private:
  struct Axis {
    std::int64_t extent, position, tile_extent;
    std::int64_t step[max_operands];
    std::int64_t span() const { return std::min(tile_extent, extent - position); }
  };
  void merge_axes();

  Axis axes_[max_ndim];  // The innermost first; at least two.
  std::size_t ndim_ = 0;
  std::int64_t offsets_[max_operands]{};
  Pace pace_;
};

/// Copies rows * columns elements. Bools become 0 or 1.
void copy_tile(DType dtype, std::byte* to, Steps to_steps, const std::byte* from, Steps from_steps,
               std::int64_t rows, std::int64_t columns);

/// Copies `count` elements that are `step` bytes apart to contiguous memory.
inline void pack(DType dtype, std::byte* to, const std::byte* from, std::int64_t step, std::int64_t count) {
  copy_tile(dtype, to, {0, bytes_per_element(dtype)}, from, {0, step}, 1, count);
}

/// Copies every tile of the second operand to the first.
inline void copy_tiles(DType dtype, Tiles& tiles, std::byte* to, const std::byte* from) {
  do {
    copy_tile(dtype, to + tiles.offset(0), tiles.steps(0), from + tiles.offset(1), tiles.steps(1),
              tiles.rows(), tiles.columns());
  } while (tiles.next());
}

}  // namespace xpsim::host
