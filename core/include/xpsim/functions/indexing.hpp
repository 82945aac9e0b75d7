// Reading and writing by key. A key that the standard leaves out throws IndexError, as does an index
// that is out of range. An array in a key must be on the indexed array's device.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include <xpsim/array.hpp>

namespace xpsim {

/// Python's start:stop:step. Slice{} is the whole axis.
struct Slice {
  std::optional<std::int64_t> start{}, stop{}, step{};
};

/// Python's `...`.
struct Ellipsis {};
inline constexpr Ellipsis ellipsis;

/// Python's None in a key.
struct NewAxis {};
inline constexpr NewAxis newaxis;

namespace detail {
using IndexValue = std::variant<std::int64_t, Slice, Ellipsis, NewAxis, Array>;
inline const IndexValue& value_of(const Index& entry);
}  // namespace detail

/// One entry of a key: an integer, a Slice, ellipsis, newaxis, a mask or an integer array.
class Index {
 public:
  template <std::signed_integral T>
  Index(T position) : value_(std::int64_t{position}) {}
  /// One that has wrapped around, as size() - 1 can, is out of range, and does not count from the end.
  template <std::unsigned_integral T>
    requires(!std::same_as<T, bool>)
  Index(T position)
      : value_(static_cast<std::int64_t>(
            std::min<std::uint64_t>(position, std::numeric_limits<std::int64_t>::max()))) {}
  Index(Slice slice) : value_(slice) {}
  Index(Ellipsis entry) : value_(entry) {}
  Index(NewAxis entry) : value_(entry) {}
  Index(Array array) : value_(std::move(array)) {}

 private:
  friend const detail::IndexValue& detail::value_of(const Index& entry);
  detail::IndexValue value_;
};

inline const detail::IndexValue& detail::value_of(const Index& entry) { return entry.value_; }

/// x[key]. The key covers every axis or has an ellipsis. A mask stands alone, and integer arrays stand
/// beside integers only; those give copies, and other keys give views.
Array getitem(const Array& x, std::span<const Index> key);

/// x[key] = value, as if value were copied first. value broadcasts, and promotes to x's dtype. The key
/// has no integer array. Throws ValueError if x is read-only, and UnsupportedOperationError on an
/// immutable device.
void setitem(const Array& x, std::span<const Index> key, const Operand& value);
inline void setitem(const Array& x, std::initializer_list<Index> key, const Operand& value) {
  setitem(x, std::span(key.begin(), key.size()), value);
}

/// The entries at the 1-D `indices` along an axis, which only a 1-D x may leave out.
Array take(const Array& x, const Array& indices, std::optional<std::int64_t> axis = {});

/// For each lane along axis, the entries at that lane's indices.
Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis = -1);

}  // namespace xpsim
