// The CPU's kernels, for devices that keep their data in the host's memory.
#pragma once

#include <string>

#include <xpsim/device.hpp>

namespace xpsim {

/// Runs a kernel now. Its addresses must be ordinary pointers. Throws what its family does in kernel.hpp.
void run_on_host(const Kernel& kernel);

/// A device that allocates from the heap and works at once on the calling thread. Throws ValueError if info
/// contradicts itself.
DeviceRef make_host_device(DeviceInfo info);

namespace detail {
/// Names the OpenBLAS to load on first use, in place of the one found at build time.
void set_blas_library(std::string path);
}  // namespace detail

}  // namespace xpsim
