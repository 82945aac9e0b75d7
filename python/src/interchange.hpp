// The parts of xpsim._core that exchange data. They use Python's C API alone, which compiles several
// times faster than pybind11. Everything here needs the GIL.
#pragma once

#include <xpsim/dlpack.hpp>

#include "reference.hpp"

namespace xpsim::python {

void define_dlpack(PyObject* module);

/// A capsule that runs the deleter unless a consumer renames it.
Ref to_capsule(dlpack::Tensor tensor);

/// What __dlpack_device__ returns.
Ref dlpack_device(DeviceTag tag);

/// The keywords of __dlpack__ on an array that is on `own`. Throws TypeError, and BufferError for a
/// device that xpsim does not have.
dlpack::Request dlpack_request(const DeviceRef& own, PyObject* arguments, PyObject* keywords);

}  // namespace xpsim::python
