// A device whose streams do no work until the host waits for it, so that any missing order shows.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include <xpsim/device_wrapper.hpp>

namespace xpsim::tests {

class LazyDevice : public DeviceWrapper {
 public:
  using DeviceWrapper::DeviceWrapper;
  ~LazyDevice() override {
    for (Queue& queue : queues_) drain(queue, queue.steps.size());
    for (const auto& [address, bytes] : blocks_) inner().deallocate(address, bytes, nullptr);
  }

  /// A freed block is handed out again at once, as a pool does for the stream that freed it.
  void* allocate(std::size_t bytes, StreamHandle stream) override {
    Queue& queue = queue_of(stream);
    if (queue.spare.address != nullptr && queue.spare.bytes == bytes)
      return std::exchange(queue.spare, {}).address;
    return blocks_.emplace_back(Block{inner().allocate(bytes, nullptr), bytes}).address;
  }

  void deallocate(void* address, std::size_t bytes, StreamHandle stream) noexcept override {
    if (address == nullptr) return;
    for (const StreamHandle user : std::exchange(users_, {})) LazyDevice::wait(stream, record(user).get());
    queue_of(stream).spare = {address, bytes};
  }

  void declare_use(const void* /*address*/, StreamHandle stream) override { users_.push_back(stream); }

  void copy(const Copy& copy, StreamHandle stream) override {
    Queue& queue = queue_of(stream);
    queue.steps.emplace_back([this, copy] { inner().copy(copy, nullptr); });
    if (!copy.asynchronous && copy.direction != Copy::Direction::within_device)
      drain(queue, queue.steps.size());
  }

  /// It puts off the one kernel that the checks of order launch: an immediate added in place.
  void launch(const Kernel& kernel, StreamHandle stream) override {
    queue_of(stream).steps.emplace_back([this, family = kernel.family, view = kernel.writes[0],
                                         count = kernel.writes[0].size(), step = *kernel.reads[1].immediate] {
      const std::int64_t stride = 1;
      const View reads[] = {{view.address, view.dtype, {&count, 1}, {&stride, 1}},
                            {.dtype = view.dtype, .immediate = &step}};
      inner().launch({"lazy", reads, {reads, 1}, family}, nullptr);
    });
  }

  std::shared_ptr<void> create_stream() override {
    return {std::shared_ptr<void>(), &queues_.emplace_back()};
  }

  std::shared_ptr<void> record(StreamHandle stream) override {
    return std::make_shared<Point>(Point{&queue_of(stream), queue_of(stream).steps.size()});
  }

  void wait(StreamHandle stream, EventHandle event) override {
    if (event == nullptr) return;
    queue_of(stream).steps.emplace_back(
        [point = *static_cast<Point*>(event)] { drain(*point.queue, point.steps); });
  }

  void synchronize(EventHandle event) override {
    if (const auto* point = static_cast<Point*>(event)) drain(*point->queue, point->steps);
  }

 private:
  struct Block {
    void* address = nullptr;
    std::size_t bytes = 0;
  };
  struct Queue {
    std::deque<std::function<void()>> steps;
    std::size_t done = 0;
    Block spare;
  };
  struct Point {
    Queue* queue;
    std::size_t steps;
  };

  Queue& queue_of(StreamHandle stream) {
    return stream != nullptr ? *static_cast<Queue*>(stream) : queues_.front();
  }
  static void drain(Queue& queue, std::size_t steps) {
    while (queue.done < steps) queue.steps[queue.done++]();
  }

  std::deque<Queue> queues_ = std::deque<Queue>(1);
  std::vector<StreamHandle> users_;
  std::vector<Block> blocks_;
};

}  // namespace xpsim::tests
