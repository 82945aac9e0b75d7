#include "simulated/assemble.hpp"

#include <xpsim/host.hpp>

namespace xpsim::detail {

DeviceRef assemble_device(const DeviceInfo& info, const Profile& /*profile*/) {
  DeviceRef device = make_host_device(info);
  if (info.host_readable) return device;

  // Each wrapper takes the info of the device inside it.
  return device;
}

}  // namespace xpsim::detail
