// What a kernel that is compiled for the host sees of its block, and what its library exports.
#pragma once

#include <cstddef>

namespace stand_in {

struct Block {
  struct {
    unsigned x;
  } thread, index, grid;
  void (*barrier)();
};

struct HostKernel {
  const char* instance;  ///< Null ends a library's table.
  std::size_t argument_bytes;
  void (*run_thread)(Block& block, const void* arguments);
};

}  // namespace stand_in
