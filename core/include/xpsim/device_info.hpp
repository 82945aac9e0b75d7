// What a device is, as data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <xpsim/dtype.hpp>

namespace xpsim {

namespace detail {

/// What the array functions refuse or vary on a device. The defaults refuse and vary nothing.
struct DeviceRules {
  /// Functions that throw UnsupportedOperationError, by their Python names: "sort", "linalg.eigh".
  std::vector<std::string> missing_ops{};
  /// Functions that the real device runs on the host. They count as a transfer each way.
  std::vector<std::string> host_fallback_ops{};
  /// Item assignment throws, and `a += b` makes a new array.
  bool immutable = false;
  /// If not, reading a scalar throws HostAccessError. A transfer still works.
  bool readable_values = true;
  /// If not, masks, nonzero, unique_* and repeat with an array throw UnsupportedOperationError.
  bool data_dependent_shapes = true;
  /// If not, a slice with a negative step throws, and flip copies.
  bool negative_strides = true;
  /// What the real device does with an integer index that is out of range, as in "clamps it". If this
  /// is set, such an index throws UndefinedBehaviorError in place of IndexError.
  std::string unchecked_integer_index{};
  /// The same for an index that is held in an array.
  std::string unchecked_array_index{};
  /// A failed factorisation gives NaN in place of LinAlgError.
  bool nan_on_solver_failure = false;
  /// `empty` is filled with NaN, or a loud bit pattern, in place of zeros.
  bool poison_empty = false;
  /// Whether a result that may be a view is one, or a copy, comes from the seed.
  bool varies_views = false;
  /// The order of the results of unique_* comes from the seed.
  bool varies_unique_order = false;
};

}  // namespace detail

/// A device's identity in DLPack and in the Arrow C Device interface, which share their numbers.
struct DeviceTag {
  std::int32_t type = 9;  ///< 1 is the CPU, 2 CUDA, 9 a simulator.
  std::int32_t id = 0;
  friend bool operator==(DeviceTag, DeviceTag) = default;
};

/// Name the fields that you give, as in {.name = "tiny", .default_real = float32}. A later release may add
/// more. It may add dtypes too, so a device with kernels of its own should list those that it has.
struct DeviceInfo {
  std::string name;
  /// It must hold bool and the three defaults.
  DTypeSet dtypes = xpsim::dtypes::all;
  DType default_real = float64;
  DType default_integer = int64;
  DType default_index = int64;  ///< int32 or int64.
  /// Whether the device's addresses are ordinary pointers, and its work is done when a call returns.
  bool host_readable = false;
  /// Arrays and buffers beyond this many bytes in all throw OutOfMemoryError.
  std::size_t memory_bytes = std::numeric_limits<std::size_t>::max();
  DeviceTag tag{};
  detail::DeviceRules rules{};  ///< For xpsim's own use. define_device sets it from a Profile.

  /// The complex dtype with the default real one's precision.
  DType default_complex() const { return complex_dtype(default_real); }
};

}  // namespace xpsim
