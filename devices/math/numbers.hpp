// The types and constants of the scalar math, written without the standard library.
#pragma once

#ifdef __CUDACC__
#define XPSIM_MATH __host__ __device__ inline
#else
#define XPSIM_MATH inline
#endif

namespace xpsim::math {

/// It has the layout of std::complex<T>.
template <class T>
struct Complex {
  T re, im;
};

template <class A, class B>
inline constexpr bool is_same = false;
template <class T>
inline constexpr bool is_same<T, T> = true;

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<Complex<T>> = true;

template <class T>
inline constexpr bool is_bool = is_same<T, bool>;
template <class T>
inline constexpr bool is_float = is_same<T, float> || is_same<T, double>;
template <class T>
inline constexpr bool is_integer = !is_bool<T> && !is_float<T> && !is_complex<T>;
template <class T>
inline constexpr bool is_signed = T(-1) < T(0);

template <int bytes>
struct UnsignedFor {
  using type = unsigned;
};
template <>
struct UnsignedFor<8> {
  using type = unsigned long long;
};

/// Where T's arithmetic wraps around. A narrower unsigned type would be promoted to int, and overflow.
template <class T>
using Wrapping = typename UnsignedFor<sizeof(T)>::type;

inline constexpr double half_pi = 1.57079632679489661923;
inline constexpr double ln_2 = 0.693147180559945309417;
inline constexpr double ln_10 = 2.30258509299404568402;

#if defined(__CUDA_ARCH__) || defined(__CUDACC_RTC__)
XPSIM_MATH double infinity() { return __longlong_as_double(0x7ff0000000000000LL); }
XPSIM_MATH double not_a_number() { return __longlong_as_double(0x7ff8000000000000LL); }
#else
XPSIM_MATH double infinity() { return __builtin_huge_val(); }
XPSIM_MATH double not_a_number() { return __builtin_nan(""); }
#endif

}  // namespace xpsim::math
