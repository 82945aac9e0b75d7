// A kernel and its host code, on the device that the first argument names: device1 by default, or cuda:0
// if nvcc compiled this file.
#include <cstdio>
#include <numeric>
#include <vector>

#include <xpsim/xpsim.hpp>
#include <xpsim/xtensor.hpp>

struct Scale {
  XPSIM_KERNEL void operator()(std::size_t i, xpsim::Span<float> row, float k) const { row[i] *= k; }
};

namespace {

bool sums_squares(const xpsim::DeviceRef& gpu) {
  auto a = xpsim::from_xtensor(xt::xarray<float>{1, 2, 3}, gpu);
  auto total = xpsim::to_xtensor<float>(xpsim::sum(a * a).to_device(xpsim::device("cpu")));
  return total() == 14;
}

bool scales_one_row(const xpsim::DeviceRef& gpu) {
  std::vector<float> host(64);
  std::iota(host.begin(), host.end(), 0.0f);

  xpsim::Stream stream(gpu), side(gpu);
  xpsim::DeviceBuffer<float> buffer(gpu, 64);
  buffer.copy_from(host, stream);      // host: any contiguous range
  auto row = buffer.slice_mut(8, 16);  // a DeviceSliceMut<float> over [8, 16)
  xpsim::launch(stream, row.size(), Scale{}, row, 2.0f);
  side.wait(stream.record());
  side.synchronize();              // all work on the buffer is now done, so it may be freed
  const float* p = buffer.data();  // a device address: reading *p here stops the program

  for (std::size_t i = 8; i < 16; ++i) host[i] *= 2;
  return buffer.to_vector(side) == host && row.data() == p + 8;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto gpu = xpsim::device(argc > 1 ? argv[1] : "device1");
  const bool right = sums_squares(gpu) && scales_one_row(gpu);
  xpsim::throw_deferred_races();
  std::printf("The results on %s are %s.\n", gpu->name().c_str(), right ? "right" : "WRONG");
  return right ? 0 : 1;
} catch (const xpsim::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
