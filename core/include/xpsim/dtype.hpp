// The standard's thirteen data types, sets of them, and promotion.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <type_traits>

// X(identifier, name, element type, kind)
#define XPSIM_DETAIL_DTYPES(X)                                     \
  X(bool_, "bool", bool, boolean)                                  \
  X(int8, "int8", std::int8_t, signed_integer)                     \
  X(int16, "int16", std::int16_t, signed_integer)                  \
  X(int32, "int32", std::int32_t, signed_integer)                  \
  X(int64, "int64", std::int64_t, signed_integer)                  \
  X(uint8, "uint8", std::uint8_t, unsigned_integer)                \
  X(uint16, "uint16", std::uint16_t, unsigned_integer)             \
  X(uint32, "uint32", std::uint32_t, unsigned_integer)             \
  X(uint64, "uint64", std::uint64_t, unsigned_integer)             \
  X(float32, "float32", float, real_floating)                      \
  X(float64, "float64", double, real_floating)                     \
  X(complex64, "complex64", std::complex<float>, complex_floating) \
  X(complex128, "complex128", std::complex<double>, complex_floating)

namespace xpsim {

/// A later revision of the standard may add dtypes, and then kinds.
enum class DType : std::uint8_t {
#define XPSIM_ROW(id, name, type, kind) id,
  XPSIM_DETAIL_DTYPES(XPSIM_ROW)
#undef XPSIM_ROW
};

/// xpsim::float32 and its siblings. `bool` is a keyword, so that one is xpsim::bool_.
#define XPSIM_ROW(id, name, type, kind) inline constexpr DType id = DType::id;
XPSIM_DETAIL_DTYPES(XPSIM_ROW)
#undef XPSIM_ROW

/// Every dtype is of one kind.
enum class DTypeKind : std::uint8_t {
  boolean,
  signed_integer,
  unsigned_integer,
  real_floating,
  complex_floating
};

namespace detail {
struct DTypeRow {
  DType dtype;
  const char* name;
  std::size_t itemsize;
  DTypeKind kind;
};
inline constexpr std::array dtype_rows{
#define XPSIM_ROW(id, name, type, kind) DTypeRow{DType::id, name, sizeof(type), DTypeKind::kind},
    XPSIM_DETAIL_DTYPES(XPSIM_ROW)
#undef XPSIM_ROW
};

template <class T>
consteval DType find_dtype() {
  static_assert(std::is_integral_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double> ||
                    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>,
                "This type is not one of the thirteen dtypes of the array API standard.");
  const DTypeKind kind = std::is_same_v<T, bool>       ? DTypeKind::boolean
                         : std::is_floating_point_v<T> ? DTypeKind::real_floating
                         : std::is_signed_v<T>         ? DTypeKind::signed_integer
                         : std::is_unsigned_v<T>       ? DTypeKind::unsigned_integer
                                                       : DTypeKind::complex_floating;
  std::size_t row = 0;
  while (dtype_rows.at(row).kind != kind || dtype_rows.at(row).itemsize != sizeof(T)) ++row;
  return dtype_rows.at(row).dtype;
}
}  // namespace detail

/// Every dtype, in the enum's order.
inline constexpr std::array all_dtypes{
#define XPSIM_ROW(id, name, type, kind) DType::id,
    XPSIM_DETAIL_DTYPES(XPSIM_ROW)
#undef XPSIM_ROW
};

/// The name in Python, the kind, and the bytes of one element.
constexpr const char* name_of(DType dtype) {
  return detail::dtype_rows[static_cast<std::size_t>(dtype)].name;
}
constexpr DTypeKind kind_of(DType dtype) { return detail::dtype_rows[static_cast<std::size_t>(dtype)].kind; }
constexpr std::size_t itemsize(DType dtype) {
  return detail::dtype_rows[static_cast<std::size_t>(dtype)].itemsize;
}

/// The dtype whose elements are T.
template <class T>
inline constexpr DType dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

/// Calls visitor(std::type_identity<T>{}) with the element type of dtype.
template <class Visitor>
constexpr decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
#define XPSIM_ROW(id, name, type, kind) \
  case DType::id:                       \
    return visitor(std::type_identity<type>{});
    XPSIM_DETAIL_DTYPES(XPSIM_ROW)
#undef XPSIM_ROW
  }
  __builtin_unreachable();
}

/// A set of dtypes: empty, those listed, or all of a kind. `-` is the difference.
class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= bit(dtype);
  }
  constexpr explicit DTypeSet(DTypeKind kind) {
    for (const DType dtype : all_dtypes) bits_ |= kind_of(dtype) == kind ? bit(dtype) : 0U;
  }
  constexpr bool contains(DType dtype) const { return (bits_ & bit(dtype)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) { return from_bits(a.bits_ | b.bits_); }
  friend constexpr DTypeSet operator&(DTypeSet a, DTypeSet b) { return from_bits(a.bits_ & b.bits_); }
  friend constexpr DTypeSet operator-(DTypeSet a, DTypeSet b) { return from_bits(a.bits_ & ~b.bits_); }
  friend constexpr bool operator==(DTypeSet, DTypeSet) = default;

 private:
  static constexpr unsigned bit(DType dtype) { return 1U << static_cast<unsigned>(dtype); }
  static constexpr DTypeSet from_bits(unsigned bits) {
    DTypeSet set;
    set.bits_ = bits;
    return set;
  }
  unsigned bits_ = 0;
};

/// The standard's categories of dtypes.
namespace dtypes {
inline constexpr DTypeSet boolean{DTypeKind::boolean};
inline constexpr DTypeSet signed_integer{DTypeKind::signed_integer};
inline constexpr DTypeSet unsigned_integer{DTypeKind::unsigned_integer};
inline constexpr DTypeSet real_floating{DTypeKind::real_floating};
inline constexpr DTypeSet complex_floating{DTypeKind::complex_floating};
inline constexpr DTypeSet integral = signed_integer | unsigned_integer;
inline constexpr DTypeSet integral_or_boolean = integral | boolean;
inline constexpr DTypeSet floating = real_floating | complex_floating;
inline constexpr DTypeSet real_numeric = integral | real_floating;
inline constexpr DTypeSet numeric = integral | floating;
inline constexpr DTypeSet all = numeric | boolean;
}  // namespace dtypes

namespace detail {
/// The set that isdtype calls `kind`, such as "real floating". Throws ValueError for another name.
DTypeSet dtypes_of_kind(std::string_view kind);

/// The dtype called `name`, if there is one.
std::optional<DType> dtype_named(std::string_view name);
}  // namespace detail

/// The dtype of a complex dtype's parts; any other dtype itself.
constexpr DType real_dtype(DType dtype) {
  return dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype;
}

/// The complex dtype with a real floating dtype's precision; any other dtype itself.
constexpr DType complex_dtype(DType dtype) {
  return dtype == float32 ? complex64 : dtype == float64 ? complex128 : dtype;
}

/// The promoted dtype. Throws TypeError where the standard defines none, as for int32 with float32.
DType result_type(DType a, DType b);

/// Whether promotion takes `from` to `to`.
bool can_cast(DType from, DType to);

/// Whether dtype is of the named kind. Throws ValueError for an unknown kind.
bool isdtype(DType dtype, std::string_view kind);

/// What finfo and iinfo give, under the standard's names.
struct FloatInfo {
  int bits;
  double eps, max, min, smallest_normal;
  DType dtype;
};

struct IntegerInfo {
  int bits;
  std::uint64_t max;
  std::int64_t min;
  DType dtype;
};

/// The limits of a floating dtype (of its parts, if it is complex). Throws ValueError for another kind.
FloatInfo finfo(DType dtype);

/// The limits of an integer dtype. Throws ValueError for another kind.
IntegerInfo iinfo(DType dtype);

}  // namespace xpsim
