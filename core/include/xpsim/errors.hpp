// Everything that xpsim throws. Each class becomes the Python exception of the same name, but has one base
// only: an AxisError is no ValueError here. A later release may throw a class derived from the one promised,
// and may reword any message.
#pragma once

#include <stdexcept>

namespace xpsim {

/// The base of all of xpsim's exceptions.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The base of the errors that only a device can cause.
struct DeviceError : Error {
  using Error::Error;
};

// X(name, meaning)
#define XPSIM_ARGUMENT_ERRORS(X)                                     \
  X(TypeError, "A dtype or an argument of the wrong kind.")          \
  X(ValueError, "A shape, an axis or an option that cannot be met.") \
  X(AxisError, "An axis that the array does not have.")              \
  X(IndexError, "A key that is out of range or not portable.")       \
  X(OverflowError, "An integer that does not fit its dtype.")        \
  X(BufferError, "Data that cannot be exported or imported.")        \
  X(LinAlgError, "A factorisation that failed.")

#define XPSIM_DETAIL_DEVICE_ERRORS(X)                                                \
  X(DeviceMismatchError, "Operands are on two devices.")                             \
  X(UnsupportedDTypeError, "The device lacks a dtype.")                              \
  X(HostAccessError, "The host reads what it cannot.")                               \
  X(CopyRequiredError, "copy=False was given where only a copy would do.")           \
  X(UnsupportedOperationError, "A kernel is missing, or an array is immutable.")     \
  X(UndefinedBehaviorError, "The real device would get this wrong in silence.")      \
  X(RaceError, "Two streams access the same elements with no order between them.")   \
  X(OutOfMemoryError, "The device is full, or an allocation was made to fail.")      \
  X(DeviceLostError, "The device failed, or a transfer or launch was made to fail.") \
  X(BudgetError, "A budget was exceeded.")

#define XPSIM_DECLARE_ERROR(name, meaning) \
  struct name : Error {                    \
    using Error::Error;                    \
  };
XPSIM_ARGUMENT_ERRORS(XPSIM_DECLARE_ERROR)
#undef XPSIM_ARGUMENT_ERRORS
#undef XPSIM_DECLARE_ERROR

#define XPSIM_DECLARE_ERROR(name, meaning) \
  struct name : DeviceError {              \
    using DeviceError::DeviceError;        \
  };
XPSIM_DETAIL_DEVICE_ERRORS(XPSIM_DECLARE_ERROR)
#undef XPSIM_DECLARE_ERROR

}  // namespace xpsim
