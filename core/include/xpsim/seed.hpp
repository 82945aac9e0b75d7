// The one source of whatever a simulated device varies.
#pragma once

#include <cstdint>

namespace xpsim {

/// The value of XPSIM_SEED (0 if it is unset), or the last one set. Throws ValueError if that variable
/// is not a whole number.
std::uint64_t seed();

/// Sets the seed, and restarts every thread's sequence of variations.
void set_seed(std::uint64_t seed);

namespace detail {
/// The next number of this thread's sequence, which depends on the seed alone.
std::uint64_t next_variation();
}  // namespace detail

}  // namespace xpsim
