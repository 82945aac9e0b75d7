// Lines of the user's source, for error messages and the ledger.
#pragma once

#include <cstdint>
#include <string>

namespace xpsim {

/// A function takes one last, as `site = Site::here()`. Leave it out, or pass on your own caller's.
struct Site {
  const char* file = nullptr;  ///< It lives for ever. Null if the line is not known.
  std::uint32_t line = 0;

  /// As a default argument, the line of the call.
  static constexpr Site here(const char* file = __builtin_FILE(), std::uint32_t line = __builtin_LINE()) {
    return {file, line};
  }
  friend bool operator==(Site, Site) = default;
};

/// "stats.py:41", or "an unknown line".
std::string to_string(Site site);

}  // namespace xpsim
