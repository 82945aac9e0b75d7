// Borrowed parts of a DeviceBuffer: an address and a length. They allocate nothing and free nothing.
//
// At any time an element is in one DeviceSliceMut, or in any number of DeviceSlices. Making a slice that
// breaks this rule throws UndefinedBehaviorError, and so does using one whose buffer has been destroyed,
// or that was moved or split. A range that is out of bounds throws IndexError.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <xpsim/detail/loan.hpp>

namespace xpsim {

template <class Slice>
class Chunks;

namespace detail {

/// How xpsim's own templates reach inside buffers and slices.
struct Loans {
  template <class Elements>
  static const Loan& of(const Elements& elements) {
    return elements.loan_;
  }
  template <class Borrower, class... Rest>
  static Borrower make(Loan loan, Rest... rest) {
    return Borrower(std::move(loan), rest...);
  }
};

}  // namespace detail

/// What a buffer and both kinds of slice can do. Take a reference to it to accept any of them.
/// A copy throws ValueError if the sizes differ, and DeviceMismatchError for another device's stream.
template <class T>
class DeviceElements {
  static_assert(std::is_trivially_copyable_v<T> && std::is_same_v<T, std::remove_cv_t<T>>,
                "xpsim: device memory holds trivially copyable types, with no const.");
  static_assert(alignof(T) <= allocation_alignment, "xpsim: device memory is aligned to 16 bytes only.");

 public:
  using value_type = T;

  /// Where the elements are, and how many. These never throw.
  const DeviceRef& device() const { return loan_.device(); }
  std::size_t size() const { return loan_.size(); }
  std::size_t size_bytes() const { return loan_.bytes(); }
  bool empty() const { return size() == 0; }

  /// The device address of the first element. The host may read it only if the device says so.
  const T* data(Site site = Site::here()) const { return static_cast<const T*>(loan_.address("data", site)); }

  /// Copies the elements to any contiguous range, after the stream's earlier work. The host waits.
  void copy_to(std::span<T> host, const Stream& stream, Site site = Site::here()) const {
    detail::copy_with_host("copy_to", Copy::Direction::to_host, loan_, {host.data(), host.size()}, stream,
                           site);
  }

  /// The same, to a new vector.
  std::vector<T> to_vector(const Stream& stream, Site site = Site::here()) const {
    constexpr bool packs_bits = std::is_same_v<T, bool>;
    std::vector<std::conditional_t<packs_bits, unsigned char, T>> host(size());
    detail::copy_with_host("to_vector", Copy::Direction::to_host, loan_, {host.data(), size()}, stream, site);
    if constexpr (packs_bits) {
      return {host.begin(), host.end()};
    } else {
      return host;
    }
  }

 protected:
  friend struct detail::Loans;
  explicit DeviceElements(detail::Loan loan) : loan_(std::move(loan)) {}
  DeviceElements(const DeviceElements&) = default;
  DeviceElements(DeviceElements&&) noexcept = default;
  DeviceElements& operator=(const DeviceElements&) = default;
  DeviceElements& operator=(DeviceElements&&) noexcept = default;
  ~DeviceElements() = default;

  detail::Loan loan_;
};

/// What a buffer and a mutable slice can do besides. Neither can be copied.
template <class T>
class DeviceElementsMut : public DeviceElements<T> {
 public:
  using DeviceElements<T>::data;
  T* data(Site site = Site::here()) { return static_cast<T*>(this->loan_.address("data", site)); }

  /// Queues a copy from any contiguous range, which may be reused as soon as this returns.
  void copy_from(std::span<const T> host, const Stream& stream, Site site = Site::here()) {
    const detail::HostRange source{const_cast<T*>(host.data()), host.size()};
    detail::copy_with_host("copy_from", Copy::Direction::to_device, this->loan_, source, stream, site);
  }

  /// Queues a copy from a buffer or a slice on the same device. Throws ValueError if the two overlap.
  void copy_from(const DeviceElements<T>& source, const Stream& stream, Site site = Site::here()) {
    detail::copy_between("copy_from", this->loan_, detail::Loans::of(source), stream, site);
  }

 protected:
  explicit DeviceElementsMut(detail::Loan loan) : DeviceElements<T>(std::move(loan)) {}
  DeviceElementsMut(DeviceElementsMut&&) noexcept = default;
  DeviceElementsMut& operator=(DeviceElementsMut&&) noexcept = default;
  ~DeviceElementsMut() = default;
};

/// Elements that may be read. Copies borrow the same elements.
template <class T>
class DeviceSlice : public DeviceElements<T> {
 public:
  /// The elements [first, last) of this slice.
  DeviceSlice slice(std::size_t first, std::size_t last, Site site = Site::here()) const {
    return DeviceSlice(this->loan_.lend("slice", first, last, detail::Loan::Right::shared, site));
  }

  /// The elements before `middle`, and the rest.
  std::pair<DeviceSlice, DeviceSlice> split_at(std::size_t middle, Site site = Site::here()) const {
    detail::Loan rest = this->loan_;
    return {DeviceSlice(rest.take_front("split_at", middle, site)), DeviceSlice(std::move(rest))};
  }

  /// Consecutive slices of `length` elements; the last may be shorter. Throws ValueError for 0.
  Chunks<DeviceSlice> chunks(std::size_t length, Site site = Site::here()) const {
    return detail::Loans::make<Chunks<DeviceSlice>>(this->loan_, length, site);
  }

 private:
  friend struct detail::Loans;
  explicit DeviceSlice(detail::Loan loan) : DeviceElements<T>(std::move(loan)) {}
};

/// Elements that may be written, and that no other slice holds. Whatever makes other slices of it consumes
/// it, so write std::move(slice).split_at_mut(4).
template <class T>
class DeviceSliceMut : public DeviceElementsMut<T> {
  using Right = detail::Loan::Right;

 public:
  /// The elements [first, last) of this slice.
  DeviceSliceMut slice_mut(std::size_t first, std::size_t last, Site site = Site::here()) && {
    return DeviceSliceMut(this->loan_.consume("slice_mut", first, last, Right::exclusive, site));
  }

  /// The elements before `middle`, and the rest.
  std::pair<DeviceSliceMut, DeviceSliceMut> split_at_mut(std::size_t middle, Site site = Site::here()) && {
    DeviceSliceMut front(this->loan_.take_front("split_at_mut", middle, site));
    return {std::move(front), std::move(*this).slice_mut(0, this->size(), site)};
  }

  /// Consecutive slices of `length` elements; the last may be shorter. Throws ValueError for 0.
  Chunks<DeviceSliceMut> chunks_mut(std::size_t length, Site site = Site::here()) && {
    detail::count_chunks("chunks_mut", this->size(), length, site);
    return detail::Loans::make<Chunks<DeviceSliceMut>>(
        this->loan_.consume("chunks_mut", 0, this->size(), Right::exclusive, site), length, site);
  }

  /// The same elements, which other shared slices may then hold too.
  DeviceSlice<T> into_shared(Site site = Site::here()) && {
    return detail::Loans::make<DeviceSlice<T>>(
        this->loan_.consume("into_shared", 0, this->size(), Right::shared, site));
  }

 private:
  friend struct detail::Loans;
  explicit DeviceSliceMut(detail::Loan loan) : DeviceElementsMut<T>(std::move(loan)) {}
};

/// A range of slices, each made when it is reached. A mutable one can be taken only once, and in order.
template <class Slice>
class Chunks {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Slice;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Slice;

    iterator() = default;
    Slice operator*() const { return chunks_->take(index_); }
    iterator& operator++() { return ++index_, *this; }
    iterator operator++(int) { return {chunks_, index_++}; }
    friend bool operator==(const iterator&, const iterator&) = default;

   private:
    friend class Chunks;
    iterator(const Chunks* chunks, std::size_t index) : chunks_(chunks), index_(index) {}
    const Chunks* chunks_ = nullptr;
    std::size_t index_ = 0;
  };

  std::size_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  iterator begin() const { return {this, 0}; }
  iterator end() const { return {this, count_}; }

 private:
  friend struct detail::Loans;
  static constexpr bool shared = std::is_same_v<Slice, DeviceSlice<typename Slice::value_type>>;
  static constexpr const char* op = shared ? "chunks" : "chunks_mut";

  Chunks(detail::Loan loan, std::size_t length, Site site)
      : rest_(detail::Loans::make<Slice>(std::move(loan))),
        total_(rest_.size()),
        length_(length),
        count_(detail::count_chunks(op, total_, length, site)),
        site_(site) {}

  Slice take(std::size_t index) const {
    const std::size_t first = index * length_;
    const std::size_t size = std::min(length_, total_ - first);
    if constexpr (shared) {
      return rest_.slice(first, first + size, site_);
    } else {
      const std::size_t taken = total_ - rest_.size();
      if (first < taken) detail::refuse_chunk_twice(index, site_);
      auto [front, back] = std::move(rest_).split_at_mut(first - taken + size, site_);
      rest_ = std::move(back);
      return std::move(front).slice_mut(first - taken, first - taken + size, site_);
    }
  }

  mutable Slice rest_;
  std::size_t total_, length_, count_;
  Site site_;
};

}  // namespace xpsim
