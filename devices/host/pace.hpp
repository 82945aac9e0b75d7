// Letting the user interrupt a long kernel.
#pragma once

#include <cstdint>

#include <xpsim/detail/embedding.hpp>

namespace xpsim::host {

/// Counts work, in elements, and polls for an interrupt every few milliseconds' worth.
class Pace {
 public:
  void advance(std::int64_t work) {
    done_ += work;
    if (done_ < interval) return;
    done_ = 0;
    detail::poll_interrupt();
  }

 private:
  static constexpr std::int64_t interval = 1 << 22;
  std::int64_t done_ = 0;
};

}  // namespace xpsim::host
