// The capsules of DLPack and Arrow. Everything here needs the GIL.
#pragma once

#include <memory>

#include <xpsim/arrow_owned.hpp>
#include <xpsim/dlpack.hpp>

#include "function.hpp"

namespace xpsim::python {

/// A capsule that runs the deleter unless a consumer renames it.
Ref to_capsule(dlpack::Tensor tensor);

/// What __dlpack_device__ returns.
Ref dlpack_device(DeviceTag tag);

/// The first four arguments are those of __dlpack__, on an array that is on `own`. Throws TypeError, and
/// BufferError for a device that xpsim does not have.
dlpack::Request dlpack_request(const DeviceRef& own, Args arguments);

/// The name of a capsule that holds a T. An Owned struct is the struct and nothing more.
template <class T>
inline constexpr const char* capsule_name = nullptr;
template <>
inline constexpr const char* capsule_name<arrow::Owned<ArrowSchema>> = "arrow_schema";
template <>
inline constexpr const char* capsule_name<arrow::Owned<ArrowArray>> = "arrow_array";
template <>
inline constexpr const char* capsule_name<arrow::Owned<ArrowDeviceArray>> = "arrow_device_array";
template <>
inline constexpr const char* capsule_name<arrow::Owned<ArrowArrayStream>> = "arrow_array_stream";
template <>
inline constexpr const char* capsule_name<arrow::Owned<ArrowDeviceArrayStream>> = "arrow_device_array_stream";
static_assert(std::is_standard_layout_v<arrow::Owned<ArrowArray>> &&
              sizeof(arrow::Owned<ArrowArray>) == sizeof(ArrowArray));

/// A capsule that destroys `value` when it goes.
template <class T>
PyObject* hold(T value) {
  static_assert(capsule_name<T> != nullptr);
  auto held = std::make_unique<T>(std::move(value));
  PyObject* capsule = checked(PyCapsule_New(held.get(), capsule_name<T>, [](PyObject* self) {
    delete static_cast<T*>(PyCapsule_GetPointer(self, PyCapsule_GetName(self)));
  }));
  static_cast<void>(held.release());
  return capsule;
}

/// What a capsule holds; null for any other object.
template <class T>
T* held_in(PyObject* object) {
  if (PyCapsule_IsValid(object, capsule_name<T>) == 0) return nullptr;
  return static_cast<T*>(PyCapsule_GetPointer(object, capsule_name<T>));
}

/// The same, but it throws TypeError for any other object.
template <class T>
T& held_by(const Argument& argument) {
  T* held = held_in<T>(argument.object);
  if (held == nullptr) argument.refuse(std::string("a capsule named ") + capsule_name<T>);
  return *held;
}

}  // namespace xpsim::python
