// Allocation, copies, and the order of streams and events.
#include <xpsim/errors.hpp>

#include "guarded_buffer.hpp"
#include "suite.hpp"

namespace xpsim::contract {
namespace {

using Bytes = std::vector<std::byte>;
using enum Copy::Direction;

class Allocation {
 public:
  Allocation(Device& device, std::size_t bytes, StreamHandle stream = nullptr)
      : address(static_cast<std::byte*>(device.allocate(bytes, stream))),
        device_(device),
        bytes_(bytes),
        stream_(stream) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { device_.deallocate(address, bytes_, stream_); }

  void write(const Bytes& data) const { device_.copy({to_device, address, data.data(), bytes_}, stream_); }
  Bytes read() const {
    Bytes data(bytes_);
    device_.copy({to_host, data.data(), address, bytes_}, stream_);
    return data;
  }

  std::byte* const address;

 private:
  Device& device_;
  std::size_t bytes_;
  StreamHandle stream_;
};

Bytes noise(Suite& suite, std::size_t count) {
  Bytes data(count);
  for (std::byte& byte : data) byte = static_cast<std::byte>(suite.below(256));
  return data;
}

void finish(Device& device, StreamHandle stream) { device.synchronize(device.record(stream).get()); }

// Moves a part of an odd length between odd places, and checks all that is around it too.
void copy_part(Suite& suite, Copy::Direction direction, std::size_t count, bool asynchronous) {
  constexpr std::size_t from = 3, to = 9, spare = 32;
  Bytes source = noise(suite, count + spare), target = noise(suite, count + spare), expected = target;
  std::memcpy(&expected[to], &source[from], count);
  const Allocation device_source(suite.device, source.size()), device_target(suite.device, target.size());
  device_source.write(source);
  device_target.write(target);

  suite.device.copy(
      {direction, (direction == to_host ? target.data() : device_target.address) + to,
       (direction == to_device ? source.data() : device_source.address) + from, count, asynchronous},
      nullptr);
  if (asynchronous) finish(suite.device, nullptr);
  std::memset(source.data(), 0, source.size());
  const bool arrived = (direction == to_host ? target : device_target.read()) == expected;
  finish(suite.device, nullptr);
  expect(arrived, "the destination does not hold exactly the bytes that were copied");
}

// Two streams, and enough work for one of them that real hardware is still at it when the other starts.
class Pipeline {
 public:
  Pipeline(Suite& suite, bool default_producer)
      : device(suite.device),
        producer(default_producer ? nullptr : device.create_stream()),
        consumer(device.create_stream()),
        zeros_(suite.tensor(device.info().default_integer, {count}, Layout::contiguous,
                            [](std::int64_t) { return whole(0); })),
        counter(device, zeros_),
        result(device, zeros_) {
    finish(device, nullptr);
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  void count_up(const View& view, StreamHandle stream) const {
    const Element one = encode(whole(1), view.dtype);
    const View reads[] = {view, {.dtype = view.dtype, .immediate = &one}};
    for (int step = 0; step < steps; ++step) {
      device.launch({"contract", reads, {&view, 1}, kernel::Map{ElementwiseOp::add}}, stream);
    }
  }
  void keep(const View& view) const {
    device.copy({within_device, result.view().address, view.address, bytes()}, consumer.get());
  }
  void expect_counted(const char* otherwise) const {
    const Tensor seen = result.download(consumer.get());
    finish(device, producer.get());
    for (const Value& value : seen.values) expect(value.integer == steps, otherwise);
  }
  std::size_t bytes() const { return count * itemsize(zeros_.dtype); }

  static constexpr std::int64_t count = 1 << 14;
  static constexpr int steps = 48;
  Device& device;
  std::shared_ptr<void> producer, consumer;

 private:
  Tensor zeros_;

 public:
  GuardedBuffer counter, result;
};

void check_declared_use(Suite& suite) {
  const Pipeline line(suite, false);
  View view = line.counter.view();
  {
    const Allocation shared(line.device, line.bytes(), line.producer.get());
    view.address = shared.address;
    shared.write(Bytes(line.bytes()));
    line.device.wait(line.consumer.get(), line.device.record(line.producer.get()).get());
    line.device.declare_use(shared.address + 1, line.consumer.get());
    line.count_up(view, line.consumer.get());
    line.keep(view);
  }
  const Allocation successor(line.device, line.bytes(), line.producer.get());
  successor.write(noise(suite, line.bytes()));
  finish(line.device, line.producer.get());
  line.expect_counted("memory was reused while a stream that declare_use() had named still worked on it");
}

}  // namespace

void check_memory(Suite& suite) {
  Device& device = suite.device;
  suite.run("memory", "zero_size", [&] {
    expect(Allocation(device, 0).address == nullptr, "allocate(0) is not null");
    for (const auto direction : {to_device, to_host, within_device}) {
      device.copy({direction, nullptr, nullptr, 0}, nullptr);
    }
  });
  suite.run("memory", "alignment", [&] {
    for (const std::size_t bytes : {1U, 3U, 16U, 17U, 1000U, 70001U}) {
      const Allocation first(device, bytes), second(device, bytes);
      for (const std::byte* address : {first.address, second.address}) {
        expect(address != nullptr && reinterpret_cast<std::uintptr_t>(address) % allocation_alignment == 0,
               "an address is null, or no multiple of allocation_alignment");
      }
    }
  });
  suite.run("memory", "distinct", [&] {
    std::vector<std::unique_ptr<Allocation>> living(12);
    std::vector<Bytes> contents(living.size());
    for (std::size_t round = 0; round < 60; ++round) {
      const std::size_t slot = round < living.size() ? round : static_cast<std::size_t>(suite.below(12));
      contents[slot] = noise(suite, 1 + static_cast<std::size_t>(suite.below(600)));
      living[slot] = std::make_unique<Allocation>(device, contents[slot].size());
      living[slot]->write(contents[slot]);
    }
    for (std::size_t slot = 0; slot < living.size(); ++slot) {
      expect(living[slot]->read() == contents[slot], "an allocation lost its contents to another");
    }
  });
  suite.run("memory", "exhaustion", [&] {
    try {
      const Allocation impossible(device, std::size_t{1} << 60U);
    } catch (const OutOfMemoryError&) {
      expect(Allocation(device, 64).address != nullptr, "it cannot allocate after an OutOfMemoryError");
      return;
    }
    throw Breach{"allocating 2^60 bytes threw no OutOfMemoryError"};
  });
  if (!device.info().host_readable) return;
  suite.run("memory", "host_readable", [&] {
    const Bytes data = noise(suite, 100);
    const Allocation memory(device, data.size());
    memory.write(data);
    expect(std::memcmp(memory.address, data.data(), data.size()) == 0, "its addresses do not hold the data");
  });
}

void check_copies(Suite& suite) {
  for (const auto direction : {to_device, to_host, within_device}) {
    const char* name = direction == to_device ? "to_device"
                       : direction == to_host ? "to_host"
                                              : "within_device";
    for (const std::size_t count : {1U, 255U, 70001U}) {
      for (const bool asynchronous : {false, true}) {
        suite.run("copy", name, [&] { copy_part(suite, direction, count, asynchronous); });
      }
    }
  }
}

void check_streams(Suite& suite) {
  Device& device = suite.device;
  suite.run("streams", "in_order", [&] {
    const Pipeline line(suite, false);
    line.count_up(line.counter.view(), line.consumer.get());
    line.keep(line.counter.view());
    line.expect_counted("work on one stream ran out of order");
  });
  for (const bool default_producer : {false, true}) {
    suite.run("streams", "wait", [&] {
      const Pipeline line(suite, default_producer);
      line.count_up(line.counter.view(), line.producer.get());
      device.wait(line.consumer.get(), device.record(line.producer.get()).get());
      line.keep(line.counter.view());
      line.expect_counted("a stream ran ahead of an event that it was told to wait for");
    });
  }
  suite.run("streams", "synchronize", [&] {
    const Pipeline line(suite, false);
    line.count_up(line.counter.view(), line.producer.get());
    finish(device, line.producer.get());
    line.keep(line.counter.view());
    line.expect_counted("synchronize() returned before its event was done");
  });
  suite.run("streams", "dropped_stream", [&] {
    Pipeline line(suite, false);
    line.count_up(line.counter.view(), line.producer.get());
    const std::shared_ptr<void> done = device.record(line.producer.get());
    line.producer.reset();
    device.wait(line.consumer.get(), done.get());
    line.keep(line.counter.view());
    line.expect_counted("work was lost with the last owner of its stream");
  });
  suite.run("streams", "null_event", [&] {
    device.wait(device.create_stream().get(), nullptr);
    device.synchronize(nullptr);
  });
  suite.run("streams", "declare_use", [&] { check_declared_use(suite); });
}

}  // namespace xpsim::contract
