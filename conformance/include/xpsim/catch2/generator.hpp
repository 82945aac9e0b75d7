// Running a test case on several devices.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include <xpsim/catch2/printing.hpp>
#include <xpsim/devices.hpp>

namespace xpsim::catch2 {

/// `auto device = GENERATE(each_device());` runs the test on each of xpsim::devices().
inline auto each_device() { return Catch::Generators::from_range(devices()); }

/// The same for the named devices. Throws ValueError for an unknown name.
inline auto each_device(std::initializer_list<std::string_view> names) {
  std::vector<DeviceRef> named;
  for (const std::string_view name : names) named.push_back(device(name));
  return Catch::Generators::from_range(named);
}

}  // namespace xpsim::catch2
