// The owner of one of Arrow's C structs.
#pragma once

#include <type_traits>
#include <utility>

#include <xpsim/arrow_abi.hpp>
#include <xpsim/foreign.hpp>

namespace xpsim::arrow {

/// Holds an ArrowSchema, ArrowArray, ArrowDeviceArray, ArrowArrayStream or ArrowDeviceArrayStream, and
/// releases it once, on any thread. Every move leaves its source released.
template <class Struct>
class Owned {
 public:
  /// A released struct, which a producer may fill through get().
  Owned() = default;
  /// Moves a producer's struct in. Null counts as released.
  explicit Owned(Struct* source) noexcept {
    if (source == nullptr) return;
    struct_ = *source;
    releasable(*source).release = nullptr;
  }
  Owned(Owned&& other) noexcept : Owned(&other.struct_) {}
  Owned& operator=(Owned other) noexcept {
    std::swap(struct_, other.struct_);
    return *this;
  }
  ~Owned() { release(); }

  /// Whether it is not released.
  explicit operator bool() const { return releasable(struct_).release != nullptr; }

  /// The struct, which stays this owner's.
  Struct* get() { return &struct_; }
  Struct* operator->() { return &struct_; }
  const Struct* operator->() const { return &struct_; }

  /// Releases the struct now. A second call does nothing.
  void release() noexcept {
    if (!*this) return;
    // The callback may run after this owner has gone, so the struct is moved for it.
    auto* moved = new Struct;
    move_to(moved);
    detail::run_release(release_and_delete, moved);
  }

  /// Moves the struct out to a consumer, who must release it.
  void move_to(Struct* destination) noexcept {
    *destination = struct_;
    releasable(struct_).release = nullptr;
  }

 private:
  static void release_and_delete(void* moved) {
    auto& target = releasable(*static_cast<Struct*>(moved));
    target.release(&target);
    delete static_cast<Struct*>(moved);
  }

  template <class Self>
  static auto& releasable(Self& self) {
    if constexpr (std::is_same_v<Struct, ArrowDeviceArray>) {
      return self.array;
    } else {
      return self;
    }
  }

  Struct struct_{};
};

}  // namespace xpsim::arrow
