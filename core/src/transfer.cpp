// Every way in which an array changes device, or meets the host's memory.
#include <xpsim/transfer.hpp>

#include <algorithm>
#include <new>

#include <xpsim/functions/creation.hpp>

#include "primitives.hpp"

namespace xpsim {
namespace {

using detail::Call;

void upload(const Call& call, const void* data, const Array& target) {
  call.copy({Copy::Direction::to_device, target.address(), data, target.nbytes()});
}

void download(const Array& x, void* data, Site site) {
  const Call call("to_host", {{"x", x}}, site);
  const Array source = as_contiguous(call, x);
  call.copy({Copy::Direction::to_host, data, source.address(), source.nbytes()});
}

// x's values on the call's device. Two devices that the host cannot read meet in the host's memory.
Array transferred(const Call& call, const Array& x) {
  Array result = call.allocate(x.shape(), x.dtype());
  if (x.device()->info().host_readable) {
    const Call source("to_host", {{"x", x}});
    upload(call, as_contiguous(source, x).address(), result);
  } else if (call.info().host_readable) {
    download(x, result.address(), {});
  } else {
    const std::unique_ptr<std::byte[]> staging(new (std::nothrow) std::byte[x.nbytes()]);
    if (!staging)
      call.fail<OutOfMemoryError>("needs ", x.nbytes(), " bytes on the host, which is out of memory.");
    download(x, staging.get(), {});
    upload(call, staging.get(), result);
  }
  return result;
}

Array converted(const char* op, const Array& x, const Placement& placement, DType dtype,
                std::optional<bool> copy) {
  if (!placement.device || placement.device == x.device()) {
    const Call call(op, {{"x", x}}, placement.site);
    if (dtype == x.dtype() && copy != true) return x;
    require_castable(call, x.dtype(), dtype);
    call.require_supported(dtype);
    if (copy == false) {
      call.fail<CopyRequiredError>("got copy=False, but a cast from ", x.dtype(), " to ", dtype,
                                   " is a copy. Pass copy=None.");
    }
    return copy_as(call, x, dtype);
  }
  const Call call(op, placement);
  require_castable(call, x.dtype(), dtype);
  call.require_supported(dtype);
  const DeviceInfo& source = x.device()->info();
  if (copy == false) {
    call.fail<CopyRequiredError>("got copy=False, but a move from ", source.name, " to ", call.info().name,
                                 " is a copy. Pass copy=None.");
  }
  const bool cast_there =
      !call.info().dtypes.contains(x.dtype()) || (source.host_readable && source.dtypes.contains(dtype));
  if (dtype != x.dtype() && cast_there) return transferred(call, converted(op, x, {}, dtype, {}));
  return as_dtype(call, transferred(call, x), dtype);
}

// It errs toward true for layouts that interleave their axes, which only stride tricks make.
bool may_repeat_elements(const Shape& shape, const Strides& strides) {
  Dims axes = detail::other_axes({}, shape.size());
  std::ranges::sort(axes, {},
                    [&](std::int64_t axis) { return std::abs(strides[static_cast<std::size_t>(axis)]); });
  std::int64_t reach = 0;
  for (const std::int64_t axis : axes) {
    const std::int64_t extent = shape[static_cast<std::size_t>(axis)];
    const std::int64_t step = std::abs(strides[static_cast<std::size_t>(axis)]);
    if (extent > 1 && step <= reach) return true;
    reach += step * (extent - 1);
  }
  return false;
}

}  // namespace

Array from_host(const void* data, DType dtype, const Shape& shape, const Placement& device) {
  const Call call("from_host", device);
  Array result = call.allocate(shape, dtype);
  if (data == nullptr && result.size() != 0) call.fail<ValueError>("got a null pointer.");
  upload(call, data, result);
  return result;
}

void to_host(const Array& x, void* data, Site site) {
  if (data == nullptr && x.size() != 0) detail::fail<ValueError>("to_host() got a null pointer.");
  download(x, data, site);
}

Array adopt(void* address, DType dtype, const Shape& shape, const Strides& strides, const Placement& device,
            std::shared_ptr<void> owner, bool read_only) {
  const Call call("adopt", device);
  call.require_supported(dtype);
  if (strides.size() != shape.size())
    call.fail<ValueError>("got the strides ", strides, " for the shape ", shape, ".");
  const std::int64_t size = detail::checked_size(shape, dtype);
  Strides steps = contiguous_strides(shape);
  if (size == 0) {
    return {
        detail::Storage::adopt(call, nullptr, 0, std::move(owner)), nullptr, dtype, shape, steps, read_only};
  }
  // No memory is this large, and below it no sum or product of strides and lengths overflows.
  constexpr std::int64_t largest_reach = std::int64_t{1} << 56;
  std::int64_t before = 0;
  std::int64_t after = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    steps[axis] = strides[axis];
    const std::int64_t reach = checked_product(call, strides[axis], shape[axis] - 1);
    if (reach < before - largest_reach || reach > largest_reach - after) {
      call.fail<ValueError>("got the strides ", strides, ", which overflow for the shape ", shape, ".");
    }
    (reach < 0 ? before : after) += std::abs(reach);
  }
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  const std::size_t lead = static_cast<std::size_t>(before) * itemsize(dtype);
  const std::size_t bytes = static_cast<std::size_t>(before + after + 1) * itemsize(dtype);
  if (first <= lead || first - lead + bytes < first)
    call.fail<BufferError>("got an address that is null or wraps around.");
  if (first % itemsize(real_dtype(dtype)) != 0)
    call.fail<BufferError>("got an address that is not aligned for ", dtype, ".");
  read_only = read_only || may_repeat_elements(shape, steps);
  return {detail::Storage::adopt(call, reinterpret_cast<void*>(first - lead), bytes, std::move(owner)),
          address,
          dtype,
          shape,
          steps,
          read_only};
}

Array asarray(const Array& x, const Placement& device, std::optional<DType> dtype, std::optional<bool> copy) {
  return converted("asarray", x, device, dtype.value_or(x.dtype()), copy);
}

Array astype(const Array& x, DType dtype, bool copy, const Placement& device) {
  return converted("astype", x, device, dtype, copy ? std::optional(true) : std::nullopt);
}

void detail::require_dtype(const Array& x, DType dtype) {
  if (x.dtype() != dtype) {
    fail<TypeError>("The array's elements are ", x.dtype(), ", not ", dtype,
                    ". Cast it first with astype().");
  }
}

void detail::peek(const Array& x, void* data) {
  const Stream stream = current_stream(x.device());
  Call call("to_host", stream, {});
  call.make_unseen();
  download(x, data, {});
}

}  // namespace xpsim
