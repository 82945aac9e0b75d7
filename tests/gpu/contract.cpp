// Runs the contract suite on one device. nvcc compiles it, for the sake of the user's kernel.
// usage: gpu_contract DEVICE [OPENBLAS_LIBRARY]
#include <cmath>
#include <cstdio>

#include <xpsim/contract.hpp>
#include <xpsim/devices.hpp>
#include <xpsim/errors.hpp>
#include <xpsim/host.hpp>
#include <xpsim/profile.hpp>

int main(int argc, char** argv) try {
  const xpsim::DeviceRef device = xpsim::device(argc > 1 ? argv[1] : "cuda:0");
  if (argc > 2) xpsim::detail::set_blas_library(argv[2]);
  xpsim::contract::Options options;
  if (const auto profile = xpsim::profile_of(*device)) {
    options.matmul_epsilon = std::ldexp(1.0, -*profile->matmul_mantissa_bits);
  }
  const xpsim::contract::Report report = xpsim::contract::check(*device, options);
  std::fputs(to_string(report).c_str(), stdout);
  return report.passed() ? 0 : 1;
} catch (const xpsim::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
