// Building error messages, with little code at the place that throws.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

#include <xpsim/dtype.hpp>
#include <xpsim/errors.hpp>
#include <xpsim/shape.hpp>

namespace xpsim::detail {

/// A borrowed piece of a message.
class Piece {
 public:
  Piece(const char* text) : text_(text) {}
  Piece(std::string_view text) : text_(text) {}
  Piece(const std::string& text) : text_(text) {}
  Piece(DType dtype) : text_(name_of(dtype)) {}
  Piece(const Dims& dims) : dims_(&dims), kind_(Kind::dims) {}
  template <std::integral T>
  Piece(T number)
      : number_(static_cast<std::uint64_t>(number)),
        kind_(std::is_signed_v<T> ? Kind::signed_number : Kind::unsigned_number) {}

  void append_to(std::string& message) const;

 private:
  enum class Kind : std::uint8_t { text, dims, signed_number, unsigned_number };
  std::string_view text_;
  const Dims* dims_ = nullptr;
  std::uint64_t number_ = 0;
  Kind kind_ = Kind::text;
};

std::string join(std::initializer_list<Piece> pieces);

template <class E>
[[noreturn, gnu::cold, gnu::noinline]] void throw_joined(std::initializer_list<Piece> pieces) {
  throw E(join(pieces));
}

/// fail<ValueError>("axis ", axis, " is not in ", shape);
template <class E, class... Pieces>
[[noreturn]] void fail(const Pieces&... pieces) {
  throw_joined<E>({Piece(pieces)...});
}

}  // namespace xpsim::detail
