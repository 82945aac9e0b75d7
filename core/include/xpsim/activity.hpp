// What costs time or memory on a real device.
#pragma once

#include <cstdint>

namespace xpsim {

/// What a ledger's event was. A later release may add kinds.
enum class ActivityKind : std::uint8_t {
  sync,       ///< The host waits for a device: a scalar read, a shape from data, a copy to the host.
  to_host,    ///< An array or buffer is copied from a device to the host.
  to_device,  ///< An array or buffer is copied to a device that the host cannot read.
  launch,     ///< A kernel is queued.
  unplaced,   ///< An array takes the default device for want of a named one.
  allocate,   ///< Memory is taken.
};

}  // namespace xpsim
