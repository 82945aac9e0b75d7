// Short lists of integers: shapes, strides and axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace xpsim {

/// The most dimensions that an array can have.
inline constexpr int max_ndim = 64;

/// A vector of int64 that holds a few with no allocation. Its members do what std::vector's do.
class Dims {
 public:
  using value_type = std::int64_t;
  using iterator = value_type*;
  using const_iterator = const value_type*;

  Dims() = default;
  Dims(std::initializer_list<value_type> values) : Dims(std::span(values.begin(), values.size())) {}
  explicit Dims(std::span<const value_type> values) {
    reserve(values.size());
    for (const value_type value : values) data()[size_++] = value;
  }
  /// `count` times `value`.
  static Dims filled(std::size_t count, value_type value) {
    Dims dims;
    dims.reserve(count);
    while (dims.size_ < count) dims.data()[dims.size_++] = value;
    return dims;
  }
  Dims(const Dims& other) : store_(other.store_), size_(other.size_) {
    if (other.on_heap()) move_to_heap(other.data(), other.capacity_);
  }
  Dims(Dims&& other) noexcept { swap(other); }
  Dims& operator=(Dims other) noexcept {
    swap(other);
    return *this;
  }
  ~Dims() {
    if (on_heap()) delete[] store_.heap;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  value_type* data() { return on_heap() ? store_.heap : store_.local; }
  const value_type* data() const { return on_heap() ? store_.heap : store_.local; }
  iterator begin() { return data(); }
  iterator end() { return data() + size_; }
  const_iterator begin() const { return data(); }
  const_iterator end() const { return data() + size_; }
  value_type& operator[](std::size_t i) { return data()[i]; }
  value_type operator[](std::size_t i) const { return data()[i]; }
  value_type& back() { return data()[size_ - 1]; }
  value_type back() const { return data()[size_ - 1]; }

  void push_back(value_type value) {
    if (size_ == capacity_) grow(std::size_t{2} * capacity_);
    data()[size_++] = value;
  }
  void pop_back() { --size_; }

  friend bool operator==(const Dims& a, const Dims& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  static constexpr std::uint32_t local_capacity = 4;
  bool on_heap() const { return capacity_ > local_capacity; }
  void reserve(std::size_t count) {
    if (count > capacity_) grow(count);
  }
  void swap(Dims& other) noexcept {
    std::swap(store_, other.store_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }
  void grow(std::size_t capacity);
  void move_to_heap(const value_type* values, std::size_t capacity);

  union Store {
    value_type local[local_capacity];
    value_type* heap;
  } store_{};
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = local_capacity;
};

/// The length of each axis.
using Shape = Dims;

/// Steps between elements, counted in elements. They may be zero or negative.
using Strides = Dims;

/// An `axis` argument: one axis, a list such as {0, 2}, or all_axes. `{}` is no axis, as () is in Python.
class Axes {
 public:
  Axes(std::nullopt_t /*all*/) {}
  Axes(std::int64_t axis) : list_(Dims{axis}) {}
  Axes(std::initializer_list<std::int64_t> axes) : list_(Dims(axes)) {}
  Axes(Dims axes) : list_(std::move(axes)) {}

  /// The axes as given; nothing for all_axes.
  const std::optional<Dims>& list() const { return list_; }

 private:
  std::optional<Dims> list_;
};

/// Python's axis=None.
inline constexpr std::nullopt_t all_axes = std::nullopt;

/// Python's spelling of the tuple: "()", "(3,)", "(2, 3)".
std::string to_string(const Dims& dims);

/// The shape that all of `shapes` broadcast to. Throws ValueError if there is none.
Shape broadcast_shapes(std::span<const Shape> shapes);
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// The strides of a row-major array with no gaps.
Strides contiguous_strides(const Shape& shape);

}  // namespace xpsim
