// The fixture of the tests that run the backend on the stand-in.
#pragma once

#include <cstdlib>
#include <filesystem>

#include <xpsim/catch2/compat.hpp>
#include <xpsim/contract.hpp>
#include <xpsim/xpsim.hpp>

#include "cuda/cuda.hpp"
#include "stand_in/stand_in.hpp"

namespace xpsim::tests {

using Names = std::vector<std::string>;
using stand_in::controls;

/// Each test starts with an empty cache, and must break no rule and leave no object behind.
class StandIn {
 public:
  StandIn() {
    stand_in::reset();
    std::filesystem::remove_all(folder);
    std::filesystem::create_directories(folder);
    setenv("XPSIM_CUDA_LIBRARY_DIR", STAND_IN_BINARY_DIR, 1);
    setenv("XPSIM_CACHE_DIR", (folder / "cache").c_str(), 1);
  }
  ~StandIn() {
    CHECK(controls().violations == Names{});
    CHECK(stand_in::living_objects() == Names{});
  }

  /// The calls that `work` makes, but for those that push and pop the context.
  template <class Work>
  static Names calls_of(const Work& work) {
    controls().calls.clear();
    controls().logs_calls = true;
    work();
    controls().logs_calls = false;
    std::erase_if(controls().calls, [](const std::string& call) { return call.ends_with("Current_v2"); });
    return controls().calls;
  }

  static void fail_call(const std::string& name, int status) {
    controls().failure = [=](const std::string& call) { return call == name ? status : 0; };
  }

  const std::filesystem::path folder = STAND_IN_BINARY_DIR "/scratch";
};

inline double value_of(const Array& scalar) { return scalar.item().real(); }

}  // namespace xpsim::tests
