// The part of buffers and slices that does not depend on their element type.
#pragma once

#include <cstddef>
#include <cstdint>

#include <xpsim/array.hpp>
#include <xpsim/site.hpp>
#include <xpsim/stream.hpp>

namespace xpsim::detail {

/// A range of a buffer's elements, and the right to use it. A buffer and its slices are linked in a ring:
/// that needs no allocation, and lets a dying buffer tell its slices.
class Loan {
 public:
  enum class Right : std::uint8_t { owner, shared, exclusive };

  /// The owner of `size` elements.
  Loan(DeviceRef device, void* address, std::size_t size, std::size_t item_bytes, Site site) noexcept;
  Loan(const Loan& shared) noexcept;
  Loan(Loan&& other) noexcept;
  Loan& operator=(const Loan& shared) noexcept;
  Loan& operator=(Loan&& other) noexcept;
  ~Loan();

  const DeviceRef& device() const { return device_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * item_bytes_; }
  Site buffer_site() const { return buffer_site_; }

  /// Throws UndefinedBehaviorError, which names `op`, if the right to use the elements has ended.
  void* address(const char* op, Site site) const;

  /// The elements [first, last) of an owner, or of a shared slice. Throws IndexError, and
  /// UndefinedBehaviorError if that breaks another slice's right.
  Loan lend(const char* op, std::size_t first, std::size_t last, Right right, Site site) const;

  /// Gives the first `count` elements to the result, and keeps the rest.
  Loan take_front(const char* op, std::size_t count, Site site);

  /// Gives [first, last) to the result. This one can then no longer be used.
  Loan consume(const char* op, std::size_t first, std::size_t last, Right right, Site site);

 private:
  enum class State : std::uint8_t { live, orphaned, moved, consumed };

  Loan(const Loan& parent, std::size_t first, std::size_t last, Right right, Site site) noexcept;
  void check_live(const char* op, Site site) const;
  void check_range(const char* op, std::size_t first, std::size_t last, Site site) const;
  void check_free(const char* op, std::size_t first, std::size_t last, Right right, Site site) const;
  void take_place_of(Loan& other) noexcept;
  void link_after(const Loan& other) noexcept;
  void unlink() const noexcept;
  void end() noexcept;

  DeviceRef device_;
  std::byte* base_ = nullptr;  // The buffer's address.
  std::size_t first_ = 0, size_ = 0, item_bytes_ = 0;
  Site site_, buffer_site_;
  Right right_ = Right::owner;
  mutable State state_ = State::live;
  mutable const Loan *previous_ = this, *next_ = this;
  mutable std::size_t lent_first_ = 0, lent_last_ = 0;  // An owner's slices all lie between these.
};

/// The ends of a copy that the host takes part in.
struct HostRange {
  void* address;
  std::size_t size;
};

// Each throws DeviceMismatchError for a stream of another device, and ValueError if the sizes differ.
void copy_between(const char* op, const Loan& target, const Loan& source, const Stream& stream, Site site);
void copy_with_host(const char* op, Copy::Direction direction, const Loan& device, HostRange host,
                    const Stream& stream, Site site, bool asynchronous = false);

/// The address of elements that `stream` is about to use.
void* address_on(const Stream& stream, const Loan& loan, const char* op, Site site);

/// Throws ValueError if `length` is 0.
std::size_t count_chunks(const char* op, std::size_t size, std::size_t length, Site site);

[[noreturn]] void refuse_chunk_twice(std::size_t index, Site site);

}  // namespace xpsim::detail
