// What the ledger, budgets and injected failures see.
#pragma once

#include <cstddef>
#include <cstdint>

#include <xpsim/device.hpp>

namespace xpsim {

/// One thing that costs time or memory on a real device.
struct Activity {
  enum class Kind : std::uint8_t {
    sync,       ///< The host waits for a device: a scalar read, a shape from data, a copy to the host.
    to_host,    ///< An array or buffer is copied from `device` to the host.
    to_device,  ///< An array or buffer is copied to `device`, which the host cannot read.
    launch,     ///< A kernel is queued, on any device.
    unplaced,   ///< An array takes the default device for want of a named one.
    allocate,   ///< Memory is taken, on any device.
  } kind;
  const char* op;  ///< The operation that the user called. It lives for ever.
  const Device& device;
  std::size_t bytes;
};

/// Watches the activity inside a scope (see scope.hpp). It must not call array functions.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// Called first, on every observer. Throwing stops the activity, and no observer then records it.
  virtual void check(const Activity& /*activity*/) {}

  /// Called when the activity has gone ahead.
  virtual void record(const Activity& /*activity*/) {}

  /// An allocation that this observer recorded is freed: on any thread, and perhaps after the scope.
  virtual void freed(const Device& /*device*/, std::size_t /*bytes*/) noexcept {}
};

}  // namespace xpsim
