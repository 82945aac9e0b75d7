// Exchanging arrays with other libraries by DLPack.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <xpsim/array.hpp>
#include <xpsim/dlpack_abi.hpp>
#include <xpsim/foreign.hpp>
#include <xpsim/stream.hpp>

namespace xpsim {
namespace dlpack {

/// Owns a managed tensor of either kind, and runs its deleter once, on any thread. A move leaves the
/// source empty.
class Tensor {
 public:
  /// Empty, or the owner of a struct, under dlpack.h's type or ours. Null makes it empty.
  Tensor() = default;
  explicit Tensor(DLManagedTensorVersioned* owned) noexcept : Tensor(reinterpret_cast<Versioned*>(owned)) {}
  explicit Tensor(DLManagedTensor* owned) noexcept : Tensor(reinterpret_cast<Legacy*>(owned)) {}
  explicit Tensor(Versioned* owned) noexcept : versioned_(owned) {}
  explicit Tensor(Legacy* owned) noexcept : legacy_(owned) {}
  Tensor(Tensor&& other) noexcept
      : versioned_(std::exchange(other.versioned_, nullptr)),
        legacy_(std::exchange(other.legacy_, nullptr)) {}
  Tensor& operator=(Tensor other) noexcept {
    std::swap(versioned_, other.versioned_);
    std::swap(legacy_, other.legacy_);
    return *this;
  }
  ~Tensor() { release(); }

  /// Whether it owns a tensor.
  explicit operator bool() const { return versioned_ != nullptr || legacy_ != nullptr; }

  /// Runs the deleter now, if there is one. A second call does nothing.
  void release() noexcept;

  /// The struct, or null if it is of the other kind.
  Versioned* versioned() const { return versioned_; }
  Legacy* legacy() const { return legacy_; }

  /// Where the elements are. Throws BufferError if it is empty, or of another major version.
  Layout& layout() const;

  /// Hands the struct to a consumer, who must call its deleter. Null if it is of the other kind.
  [[nodiscard]] DLManagedTensorVersioned* take_versioned() noexcept {
    return reinterpret_cast<DLManagedTensorVersioned*>(std::exchange(versioned_, nullptr));
  }
  [[nodiscard]] DLManagedTensor* take_legacy() noexcept {
    return reinterpret_cast<DLManagedTensor*>(std::exchange(legacy_, nullptr));
  }

 private:
  Versioned* versioned_ = nullptr;
  Legacy* legacy_ = nullptr;
};

/// As a stream number: the consumer orders its own work.
inline constexpr std::intptr_t no_ordering = -1;

/// The number by which DLPack names a stream, for Request::stream; nothing where the protocol wants None.
std::optional<std::intptr_t> stream_number(const Stream& stream);

/// What a consumer asks for: the arguments of Python's __dlpack__.
struct Request {
  /// The consumer's stream, which is ordered after the current one. Nothing means the default stream.
  std::optional<std::intptr_t> stream{};
  /// Whether the consumer knows only DLManagedTensor.
  bool legacy = false;
  /// Where the consumer wants the data. Null means where it is.
  DeviceRef device{};
  /// true always copies, false never does, and nothing copies only where it must: to another device,
  /// or for a read-only array in a legacy struct, which has no flag to say so.
  std::optional<bool> copy{};
};

}  // namespace dlpack

/// A tensor that keeps x's memory alive until its deleter runs. Throws CopyRequiredError, and
/// ValueError for a stream number that the device does not have.
dlpack::Tensor to_dlpack(const Array& x, const dlpack::Request& request = {}, Site site = Site::here());

/// An array over the tensor's memory, or a copy if `device` or `copy` calls for one or the data is
/// misaligned. The data must be ready for the current stream. Throws BufferError for a malformed
/// tensor or an unknown version, device or dtype, CopyRequiredError and UnsupportedDTypeError; the
/// deleter runs in each case.
Array from_dlpack(dlpack::Tensor tensor, const DeviceFinder& find, const Placement& device = {},
                  std::optional<bool> copy = {}, Site site = Site::here());

}  // namespace xpsim
