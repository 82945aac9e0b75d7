// Making arrays, and changing their dtype or device. Without a dtype, the device's default is used.
// A dtype that the device lacks throws UnsupportedDTypeError; a negative or overflowing shape throws
// ValueError; one that cannot be allocated throws OutOfMemoryError.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <xpsim/array.hpp>
#include <xpsim/transfer.hpp>

namespace xpsim {

/// x with that dtype on that device. copy = true always copies; copy = false throws CopyRequiredError
/// if only a copy would do.
Array asarray(const Array& x, const Placement& device = {}, std::optional<DType> dtype = {},
              std::optional<bool> copy = {});

/// A 0-D array. Throws OverflowError if an integer does not fit.
Array asarray(const Scalar& value, const Placement& device, std::optional<DType> dtype = {});

/// A 1-D array of T's dtype: asarray({1.0F, 2.0F}, gpu).
template <class T>
Array asarray(std::initializer_list<T> values, const Placement& device) {
  const detail::Named named("asarray");
  return from_host(values.begin(), dtype_of<T>, {static_cast<std::int64_t>(values.size())}, device);
}

/// x converted to dtype. With copy = false, x itself if nothing changes. Throws TypeError for complex
/// to real.
Array astype(const Array& x, DType dtype, bool copy = true, const Placement& device = {});

/// start, start + step, ... short of stop; from 0 to start if there is no stop.
Array arange(const Scalar& start, const std::optional<Scalar>& stop, const Scalar& step,
             const Placement& device, std::optional<DType> dtype = {});
Array arange(const Scalar& stop, const Placement& device, std::optional<DType> dtype = {});

/// num evenly spaced values from start to stop.
Array linspace(const Scalar& start, const Scalar& stop, std::int64_t num, const Placement& device,
               std::optional<DType> dtype = {}, bool endpoint = true);

/// Ones on the k-th diagonal, zeros elsewhere.
Array eye(std::int64_t n_rows, std::optional<std::int64_t> n_cols, std::int64_t k, const Placement& device,
          std::optional<DType> dtype = {});
Array eye(std::int64_t n, const Placement& device, std::optional<DType> dtype = {});

/// Elements that must be written before they are read. A simulated device poisons them.
Array empty(const Shape& shape, const Placement& device, std::optional<DType> dtype = {});

/// Every element is 0, 1 or fill_value. Throws OverflowError if an integer does not fit.
Array zeros(const Shape& shape, const Placement& device, std::optional<DType> dtype = {});
Array ones(const Shape& shape, const Placement& device, std::optional<DType> dtype = {});
Array full(const Shape& shape, const Scalar& fill_value, const Placement& device,
           std::optional<DType> dtype = {});

/// The same, with x's shape and, unless others are named, its device and dtype.
Array empty_like(const Array& x, const Placement& device = {}, std::optional<DType> dtype = {});
Array zeros_like(const Array& x, const Placement& device = {}, std::optional<DType> dtype = {});
Array ones_like(const Array& x, const Placement& device = {}, std::optional<DType> dtype = {});
Array full_like(const Array& x, const Scalar& fill_value, const Placement& device = {},
                std::optional<DType> dtype = {});

/// Coordinate arrays from 1-D arrays of one dtype. indexing is "xy" or "ij".
std::vector<Array> meshgrid(std::span<const Array> arrays, std::string_view indexing = "xy");

/// Each matrix with zeros above (tril) or below (triu) its k-th diagonal.
Array tril(const Array& x, std::int64_t k = 0);
Array triu(const Array& x, std::int64_t k = 0);

}  // namespace xpsim
