#include <xpsim/detail/storage.hpp>

#include "call.hpp"

namespace xpsim::detail {

struct Storage::Extras {
  std::optional<Stream> stream;  // The allocation is freed on the stream that made it.
  ScopeRef observers;            // Those who recorded it hear of its end.
  std::shared_ptr<void> owner;
  std::shared_ptr<void> adoption;
};

Storage::Storage(const Call& call) : device_(call.device()), origin_(call.origin()) {}

Storage::~Storage() = default;

StorageRef Storage::allocate(const Call& call, std::size_t bytes) {
  StorageRef result(new Storage(call));
  Storage& storage = *result.storage_;
  Device& device = *storage.device_;
  if (call.scope() || call.named_stream() != nullptr) {
    storage.extras_ = std::make_unique<Extras>();
    if (call.named_stream() != nullptr) storage.extras_->stream = *call.named_stream();
  }
  if (bytes == 0) return result;
  call.observed(Activity::Kind::allocate, bytes, [&] {
    const std::size_t limit = device.info().memory_bytes;
    std::size_t live = device.live_bytes();
    do {
      if (!call.unseen() && (live > limit || bytes > limit - live)) {
        call.fail<OutOfMemoryError>("needs ", bytes, " bytes on ", device.name(),
                                    ", which is out of memory: ", live, " of its ", limit,
                                    " bytes are in use.");
      }
    } while (!device.live_bytes_.compare_exchange_weak(live, live + bytes, std::memory_order_relaxed));
    storage.bytes_ = bytes;
    storage.address_ = device.allocate(bytes, call.stream());
    if (call.scope()) storage.extras_->observers = call.scope();
  });
  return result;
}

StorageRef Storage::adopt(const Call& call, void* address, std::size_t bytes, std::shared_ptr<void> owner) {
  StorageRef result(new Storage(call));
  Storage& storage = *result.storage_;
  storage.adopted_ = true;
  storage.address_ = address;
  storage.bytes_ = bytes;
  storage.extras_ = std::make_unique<Extras>();
  storage.extras_->owner = std::move(owner);
  if (bytes != 0) storage.extras_->adoption = storage.device_->adopt(address, bytes);
  return result;
}

void Storage::destroy() noexcept {
  if (!adopted_ && bytes_ != 0) {
    if (address_ != nullptr) {
      device_->deallocate(address_, bytes_, extras_ && extras_->stream ? extras_->stream->handle() : nullptr);
    }
    device_->live_bytes_.fetch_sub(bytes_, std::memory_order_relaxed);
    if (extras_) for_each_observer(extras_->observers.get(), [&](Observer& o) { o.freed(*device_, bytes_); });
  }
  delete this;
}

}  // namespace xpsim::detail
