// The C++ types that the host's kernels compute in, and the ones that lie in memory.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <xpsim/kernel.hpp>

#include "math/numbers.hpp"

namespace xpsim::host {

template <class T>
struct MathTypeFor : std::type_identity<T> {};
template <class T>
struct MathTypeFor<std::complex<T>> : std::type_identity<math::Complex<T>> {};

template <DType dtype>
struct ValueFor;
#define XPSIM_ROW(id, name, type, kind) \
  template <>                           \
  struct ValueFor<DType::id> : MathTypeFor<type> {};
XPSIM_DETAIL_DTYPES(XPSIM_ROW)
#undef XPSIM_ROW

/// A dtype's type in xpsim::math.
template <DType dtype>
using Value = typename ValueFor<dtype>::type;

/// A T in memory. Foreign memory may hold any byte as a bool, which C++'s bool must not.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

/// For a signed integer the unsigned one, so that both share a kernel where their bits agree.
template <class T>
using Signless =
    typename std::conditional_t<math::is_integer<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

/// Calls visitor(Value<dtype>{}) if the dtype is in the set `accepted`.
template <const DTypeSet& accepted, class Visitor>
void visit_value(DType dtype, Visitor&& visitor) {
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (accepted.contains(dtype_of<T>)) visitor(Value<dtype_of<T>>{});
  });
}

inline constexpr DTypeSet ordered_dtypes = dtypes::real_numeric | dtypes::boolean;

constexpr std::int64_t bytes_per_element(DType dtype) { return static_cast<std::int64_t>(itemsize(dtype)); }

template <class T>
T* elements_of(const View& view) {
  return static_cast<T*>(view.address);
}

/// Writes element i of a contiguous view of an index dtype.
inline void store_index(const View& view, std::int64_t i, std::int64_t value) {
  if (view.dtype == int64) {
    elements_of<std::int64_t>(view)[i] = value;
  } else {
    elements_of<std::int32_t>(view)[i] = static_cast<std::int32_t>(value);
  }
}

/// A view's stride, or 0 along an axis of length 1, where the view's own may be anything.
inline std::int64_t stride_of(const View& view, std::size_t axis) {
  return view.shape[axis] == 1 ? 0 : view.strides[axis];
}

}  // namespace xpsim::host
