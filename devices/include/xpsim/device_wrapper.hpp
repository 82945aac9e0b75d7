// A device that passes everything on to another, as the base of one that adds a single concern.
#pragma once

#include <utility>

#include <xpsim/device.hpp>

namespace xpsim {

/// Override what you change, and call inner() or this class's function to go on.
class DeviceWrapper : public Device {
 public:
  /// With inner's info, or with other info. inner must not be null.
  explicit DeviceWrapper(const DeviceRef& inner) : DeviceWrapper(inner, inner->info()) {}
  DeviceWrapper(DeviceRef inner, DeviceInfo info) : Device(std::move(info)), inner_(std::move(inner)) {}

  void* allocate(std::size_t bytes, StreamHandle stream) override { return inner_->allocate(bytes, stream); }
  void deallocate(void* address, std::size_t bytes, StreamHandle stream) noexcept override {
    inner_->deallocate(address, bytes, stream);
  }
  void copy(const Copy& copy, StreamHandle stream) override { inner_->copy(copy, stream); }
  void launch(const Kernel& kernel, StreamHandle stream) override { inner_->launch(kernel, stream); }
  std::shared_ptr<void> create_stream() override { return inner_->create_stream(); }
  std::shared_ptr<void> record(StreamHandle stream) override { return inner_->record(stream); }
  void wait(StreamHandle stream, EventHandle event) override { inner_->wait(stream, event); }
  void synchronize(EventHandle event) override { inner_->synchronize(event); }
  void declare_use(const void* address, StreamHandle stream) override {
    inner_->declare_use(address, stream);
  }
  std::shared_ptr<void> adopt(void* address, std::size_t bytes) override {
    return inner_->adopt(address, bytes);
  }
  StreamHandle foreign_stream(std::intptr_t number) override { return inner_->foreign_stream(number); }

 protected:
  Device& inner() const { return *inner_; }

 private:
  DeviceRef inner_;
};

}  // namespace xpsim
