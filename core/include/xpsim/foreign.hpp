// What DLPack and Arrow share: devices that are named by number, and memory that others release.
#pragma once

#include <cstdint>
#include <functional>

#include <xpsim/device.hpp>

namespace xpsim {

/// Gives the device that has a tag, or null. Pass xpsim::device_with_tag, unless the data is on a
/// device of your own. All memory that the host can read, pinned too, is asked for as {1, 0}.
using DeviceFinder = std::function<DeviceRef(DeviceTag)>;

/// The id by which a DeviceFinder is asked for any device of a type, because a stream names no id.
inline constexpr std::int32_t any_device_id = -1;

namespace detail {

/// The device types that have rules of their own here.
namespace device_type {
inline constexpr std::int32_t cpu = 1, cuda = 2, cuda_host = 3, simulator = 9, rocm = 10, rocm_host = 11;
}

/// The device that a producer's numbers name, or null.
DeviceRef find_device(const DeviceFinder& find, std::int32_t type, std::int64_t id);

/// The same, but it throws BufferError with the numbers if there is none.
DeviceRef require_device(const DeviceFinder& find, std::int32_t type, std::int64_t id, const char* what);

/// Runs a producer's deleter or release callback: at once, or straight after the one that is running on
/// this thread, so `object` must live until then. A host language may stand in between, to keep its own
/// state from the callback, or to leak once it has shut down.
using Release = void (*)(void* object);
void run_release(Release release, void* object) noexcept;
void set_release_runner(void (*runner)(Release release, void* object));

}  // namespace detail
}  // namespace xpsim
