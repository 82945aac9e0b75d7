// Testing host code and a kernel with xpsim::catch2.
#include <cstdio>
#include <vector>

#include <xpsim/catch2.hpp>

using namespace xpsim::catch2;

namespace {

struct Square {
  XPSIM_KERNEL void operator()(std::size_t i, xpsim::Span<const float> in, xpsim::Span<float> out) const {
    out[i] = in[i] * in[i];
  }
};

xpsim::Array squares(const xpsim::DeviceRef& device, const std::vector<float>& values) {
  const xpsim::Stream stream = xpsim::current_stream(device);
  xpsim::DeviceBuffer<float> in(stream, values.size()), out(stream, values.size());
  in.copy_from(values, stream);
  xpsim::launch(stream, values.size(), Square{}, in, out);
  return out.as_array();
}

}  // namespace

TEST_CASE_METHOD(DeviceFixture, "squares are right on every device") {
  const auto device = GENERATE(each_device());
  const xpsim::Array result = squares(device, {1, 2, 3});
  CHECK_THAT(result, IsOn(device) && HasDType(xpsim::float32) && HasShape({3}));
  CHECK_THAT(result, IsCloseTo({1, 4, 9}));
}

TEST_CASE_METHOD(DeviceFixture, "squares never wait, and survive a failing device") {
  const auto gpu = xpsim::device("device1");
  const auto work = [&] { squares(gpu, {1, 2, 3}); };
  CHECK_THAT(work, StaysWithin({.syncs = 0, .to_device = 1}));
  CHECK_THAT(work, FailsCleanly(gpu, {.launch = 1}));
  CHECK_THAT(work, SurvivesFailedAllocations(gpu));
}

TEST_CASE("the host cannot read a buffer") {
  const xpsim::DeviceBuffer<float> buffer(xpsim::device("device1"), 8);
  const auto peek = [&] { std::printf("%f\n", buffer.data()[2]); };
  CHECK_THAT(peek, FaultsOnDeviceMemory("offset 8"));
}

TEST_CASE_METHOD(DeviceFixture, "the host waits for an asynchronous copy") {
  const xpsim::Stream stream(xpsim::device("device1"));
  xpsim::DeviceBuffer<int> counts(stream, 3);
  counts.copy_from(std::vector{4, 5, 6}, stream);

  xpsim::HostBuffer<int> host(3);
  host.copy_from_async(counts, stream);
  CHECK_THROWS_AS(host.read(), xpsim::RaceError);
  stream.synchronize();
  CHECK(host.read()[2] == 6);
}
