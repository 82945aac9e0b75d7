// How near IsCloseTo wants two numbers to be.
#pragma once

#include <optional>

namespace xpsim::catch2 {

/// Two numbers are close if |actual - expected| <= absolute + relative * |expected|.
struct Tolerance {
  /// By default 100 times the epsilon of the array's dtype, or 0 if that is not floating.
  std::optional<double> relative{};
  double absolute = 0;
};

}  // namespace xpsim::catch2
