// What the rest of xpsim sees of the CUDA backend.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <xpsim/device.hpp>

namespace xpsim::cuda {

/// The GPU called "cuda:N", the same one each time; null for a name that does not begin so. Throws
/// ValueError, saying what is missing, if it cannot be used.
DeviceRef device_named(std::string_view name);

/// The usable GPU with that tag, or null.
DeviceRef device_with_tag(DeviceTag tag);

/// A new Device over a GPU. It throws as device_named does.
DeviceRef open_device(int ordinal);

struct Availability {
  std::string name;
  std::string status;  ///< The model and a line for each thing that it lacks, or why it cannot be used.
};

/// One entry for each GPU, or one for cuda:0 if there is none. It loads every library.
std::vector<Availability> survey();

/// Folders, such as site-packages, under which NVIDIA's pip packages may be.
void set_package_roots(std::vector<std::string> roots);

}  // namespace xpsim::cuda
