// The `device` argument of creation functions and transfers.
#pragma once

#include <utility>

#include <xpsim/device.hpp>
#include <xpsim/site.hpp>

namespace xpsim {

/// Pass a DeviceRef: it converts, and notes the caller's line for error messages. `{}` means the
/// operand's own device, where there is an operand.
struct Placement {
  Placement() = default;
  Placement(DeviceRef target, Site caller = Site::here()) : device(std::move(target)), site(caller) {}

  DeviceRef device;
  Site site;
  bool unplaced = false;  ///< The device is a default that the user did not name.
};

}  // namespace xpsim
