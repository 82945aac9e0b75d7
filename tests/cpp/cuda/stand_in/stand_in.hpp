// A stand-in for NVIDIA's driver and libraries, defined against their own headers. It runs the
// kernels' source on the host, does no queued work until the host waits for it, and records each
// call that NVIDIA's documentation forbids. This header is how a test steers it.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace stand_in {

struct Controls {
  int gpus = 2;
  int driver_version = 13000;
  int capability = 90;
  std::size_t memory_bytes = std::size_t{16} << 30U;

  /// If not, kernels are only noted in `instances`.
  bool runs_kernels = true;

  /// Given a call's name, the status to fail it with, or 0.
  std::function<int(const std::string&)> failure;

  bool logs_calls = false;
  std::vector<std::string> calls;
  std::vector<std::string> violations;
  std::vector<std::string> instances;  ///< Of each module that was loaded.
  std::vector<std::string> options;    ///< Of the last compilation.
};

Controls& controls();

/// The kinds of the allocations, streams, events, handles and so on that now exist.
std::vector<std::string> living_objects();

/// Forgets all objects and queued work, and restores the controls.
void reset();

/// Builds the host's code for all of Controls::instances at once, which is far quicker than one by one.
void build_noted_instances();

void enqueue(void* stream, std::function<void()> work);

}  // namespace stand_in
#pragma GCC visibility pop
