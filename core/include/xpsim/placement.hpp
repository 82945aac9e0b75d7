// The `device` argument of creation functions and transfers.
#pragma once

#include <utility>

#include <xpsim/device.hpp>
#include <xpsim/site.hpp>

namespace xpsim {

class Placement;

namespace detail {
/// A default device, which the user did not name.
inline Placement unplaced_on(DeviceRef device);
inline bool is_unplaced(const Placement& placement);
}  // namespace detail

/// Pass a DeviceRef: it converts, and notes the caller's line for error messages. `{}` means the
/// operand's own device; where there is no operand, it throws ValueError. A function of your own that
/// takes a Placement and passes it on has errors name its caller's line.
class Placement {
 public:
  Placement() = default;
  Placement(DeviceRef target, Site caller = Site::here()) : device(std::move(target)), site(caller) {}

  DeviceRef device;
  Site site;

 private:
  friend Placement detail::unplaced_on(DeviceRef device);
  friend bool detail::is_unplaced(const Placement& placement);
  bool unplaced_ = false;
};

inline Placement detail::unplaced_on(DeviceRef device) {
  Placement placement(std::move(device), Site{});
  placement.unplaced_ = true;
  return placement;
}

inline bool detail::is_unplaced(const Placement& placement) { return placement.unplaced_; }

}  // namespace xpsim
