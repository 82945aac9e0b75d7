// Running the kernels' source on the host.
#pragma once

#include <string>

#include "block.hpp"

namespace stand_in {

/// The host's code for an instance. `folder` holds the source that NVRTC was given; what is built stays
/// there.
const HostKernel& host_kernel_for(const std::string& folder, const std::string& instance);

/// Remembers the folder for build_noted_instances().
void note_instance(const std::string& folder, const std::string& instance);

/// Runs each block's threads as fibers. Each runs alone up to its next barrier, in an order that
/// alternates between blocks, so a missing barrier gives a wrong result.
void run_grid(const HostKernel& kernel, unsigned blocks, unsigned threads, const void* arguments);

}  // namespace stand_in
