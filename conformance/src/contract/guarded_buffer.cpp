#include "guarded_buffer.hpp"

#include <cstring>

namespace xpsim::contract {
namespace {

constexpr std::size_t margin = 256;
constexpr std::byte sentinel{0xA5};

Extents strides_for(const Extents& shape, Layout layout) {
  const bool column_major = layout == Layout::columns || layout == Layout::gapped;
  const std::int64_t gap = layout == Layout::gapped ? 1 : 0;
  Extents strides(shape.size());
  std::int64_t step = 1 + gap;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = column_major ? i : shape.size() - 1 - i;
    if (layout == Layout::broadcast && axis == 0) continue;
    if (layout == Layout::repeated && i == 0) continue;
    strides[axis] = layout == Layout::reversed ? -step : step;
    step = step * shape[axis] + gap;
    // Such a stride means nothing, so a device must not judge a layout by it.
    if (shape[axis] == 1 && layout == Layout::shifted) strides[axis] = 7;
  }
  return strides;
}

}  // namespace

GuardedBuffer::GuardedBuffer(Device& device, const Tensor& tensor)
    : device_(device),
      header_{tensor.dtype, tensor.shape, tensor.layout},
      strides_(strides_for(tensor.shape, tensor.layout)) {
  if (tensor.layout == Layout::immediate) {
    immediate_ = encode(tensor[0], tensor.dtype);
    return;
  }
  const std::size_t item = itemsize(tensor.dtype);
  std::size_t reach = 0;
  for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
    reach += static_cast<std::size_t>(std::abs(strides_[axis]) * (tensor.shape[axis] - 1)) * item;
  }
  const std::size_t first =
      margin + (tensor.layout == Layout::shifted ? itemsize(real_dtype(tensor.dtype)) : 0);
  origin_ = tensor.layout == Layout::reversed ? first + reach : first;
  image_.assign(first + reach + item + margin, sentinel);

  const std::int64_t count = tensor.size();
  for (std::int64_t i = 0; i < count; ++i) {
    std::int64_t offset = 0, rest = i;
    for (std::size_t axis = strides_.size(); axis-- > 0;) {
      offset += rest % tensor.shape[axis] * strides_[axis];
      rest /= tensor.shape[axis];
    }
    places_.push_back(origin_ + static_cast<std::size_t>(offset) * item);
    if (!tensor.values.empty())
      std::memcpy(&image_[places_.back()], encode(tensor[i], tensor.dtype).bytes, item);
  }

  memory_ = static_cast<std::byte*>(device.allocate(image_.size(), nullptr));
  expect(memory_ != nullptr, "allocate() gave null");
  try {
    device.copy({Copy::Direction::to_device, memory_, image_.data(), image_.size()}, nullptr);
  } catch (...) {
    device.deallocate(memory_, image_.size(), nullptr);
    throw;
  }
}

GuardedBuffer::~GuardedBuffer() {
  if (memory_ != nullptr) device_.deallocate(memory_, image_.size(), nullptr);
}

View GuardedBuffer::view() const {
  if (memory_ == nullptr) return {.dtype = header_.dtype, .immediate = &immediate_};
  return {memory_ + origin_, header_.dtype, header_.shape, strides_};
}

std::vector<std::byte> GuardedBuffer::read_image(StreamHandle stream) const {
  std::vector<std::byte> image(image_.size());
  device_.copy({Copy::Direction::to_host, image.data(), memory_, image.size()}, stream);
  return image;
}

Tensor GuardedBuffer::download(StreamHandle stream) const {
  std::vector<std::byte> image = read_image(stream);
  Tensor tensor = header_;
  tensor.values.reserve(places_.size());
  for (const std::size_t place : places_) {
    tensor.values.push_back(decode(&image[place], tensor.dtype));
    std::memset(&image[place], static_cast<int>(sentinel), itemsize(tensor.dtype));
  }
  for (std::size_t i = 0; i < image.size(); ++i) {
    if (image[i] == sentinel) continue;
    throw Breach{"it wrote outside its view, " + std::to_string(static_cast<std::ptrdiff_t>(i - origin_)) +
                 " bytes from the first element"};
  }
  return tensor;
}

void GuardedBuffer::expect_unchanged() const {
  if (memory_ == nullptr) return;
  expect(std::memcmp(read_image(nullptr).data(), image_.data(), image_.size()) == 0,
         "it changed memory that it may only read");
}

}  // namespace xpsim::contract
