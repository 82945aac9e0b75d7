// A tensor in a device's memory, with sentinels before it, after it and in its gaps.
#pragma once

#include <xpsim/device.hpp>

#include "tensor.hpp"

namespace xpsim::contract {

class GuardedBuffer {
 public:
  /// Queues the upload on the default stream.
  GuardedBuffer(Device& device, const Tensor& tensor);
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  View view() const;

  /// The elements as they now are. Throws Breach if a sentinel has changed.
  Tensor download(StreamHandle stream = nullptr) const;

  /// Throws Breach if any byte has changed.
  void expect_unchanged() const;

 private:
  std::vector<std::byte> read_image(StreamHandle stream) const;

  Device& device_;
  Tensor header_;  // With no values.
  Extents strides_;
  Element immediate_;
  std::size_t origin_ = 0;
  std::vector<std::size_t> places_;  // Of each element in the image.
  std::vector<std::byte> image_;
  std::byte* memory_ = nullptr;
};

}  // namespace xpsim::contract
