// What a user's kernel sees of a buffer or a slice.
#pragma once

#include <cstddef>
#include <type_traits>

/// Marks a kernel's operator(), and the functions that it calls, so that nvcc compiles them for a GPU too.
#ifdef __CUDACC__
#define XPSIM_KERNEL __host__ __device__
#else
#define XPSIM_KERNEL
#endif

namespace xpsim {

namespace detail {
[[noreturn]] void refuse_span_index(std::size_t index, std::size_t size);
}

/// Elements that a kernel may write (Span<T>) or only read (Span<const T>). launch() makes them, and
/// they are valid inside the kernel alone.
template <class T>
class Span {
 public:
  XPSIM_KERNEL Span(T* data, std::size_t size) : data_(data), size_(size) {}

  template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
  XPSIM_KERNEL Span(Span<U> other) : data_(other.data_), size_(other.size_) {}

  XPSIM_KERNEL std::size_t size() const { return size_; }
  XPSIM_KERNEL bool empty() const { return size_ == 0; }

  /// Throws IndexError for an index outside the span, except on a GPU, where nothing is checked.
  XPSIM_KERNEL T& operator[](std::size_t index) const {
#ifndef __CUDA_ARCH__
    if (index >= size_) detail::refuse_span_index(index, size_);
#endif
    return data_[index];
  }

 private:
  template <class>
  friend class Span;
  T* data_;
  std::size_t size_;
};

}  // namespace xpsim
