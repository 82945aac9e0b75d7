// C++ exceptions as Python's.
#pragma once

#include <type_traits>

#include "reference.hpp"

namespace xpsim::python {

/// Call it in a catch block: it sets Python's error indicator from the exception in flight.
void set_python_error() noexcept;

/// Runs the body of a type slot or a C function. If that throws, the result is null or -1.
template <class Body>
auto guarded(Body&& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    set_python_error();
  }
  if constexpr (std::is_pointer_v<decltype(body())>) {
    return nullptr;
  } else {
    return -1;
  }
}

}  // namespace xpsim::python
