// What sim.Stream and sim.Event are made of. Each is held in a capsule, which cannot exist without its value.
#include <cstdint>
#include <memory>

#include <xpsim/detectors.hpp>
#include <xpsim/dlpack.hpp>
#include <xpsim/stream.hpp>

#include "extension.hpp"

namespace xpsim::python {
namespace {

namespace py = pybind11;

template <class T>
constexpr const char* capsule_name = std::is_same_v<T, Stream> ? "xpsim.Stream" : "xpsim.Event";

template <class T>
py::capsule to_capsule(T value) {
  auto owned = std::make_unique<T>(std::move(value));
  py::capsule capsule(owned.get(), capsule_name<T>, [](void* pointer) { delete static_cast<T*>(pointer); });
  static_cast<void>(owned.release());
  return capsule;
}

template <class T>
const T& held(const py::capsule& capsule) {
  const void* pointer = PyCapsule_GetPointer(capsule.ptr(), capsule_name<T>);
  if (pointer == nullptr) throw py::error_already_set();
  return *static_cast<const T*>(pointer);
}

const Extension extension([](py::module_& core) {
  using Capsule = const py::capsule&;
  py::module_ module = core.def_submodule("streams");
  module.def("create", [](const DeviceRef& device) { return to_capsule(Stream(device)); });
  module.def("current", [](const DeviceRef& device) { return to_capsule(current_stream(device)); });
  module.def("device", [](Capsule stream) { return held<Stream>(stream).device(); });
  module.def("equal", [](Capsule a, Capsule b) { return held<Stream>(a) == held<Stream>(b); });
  module.def("handle",
             [](Capsule stream) { return dlpack::stream_number(held<Stream>(stream)).value_or(0); });
  module.def("record", [](Capsule stream) { return to_capsule(held<Stream>(stream).record()); });
  module.def("wait", [](Capsule stream, Capsule event) { held<Stream>(stream).wait(held<Event>(event)); });
  module.def("synchronize", [](Capsule event) { held<Event>(event).synchronize(Site{}); });
  module.def("declare_use", [](Capsule stream, const Array& x) { x.declare_use(held<Stream>(stream)); });
  module.def("enter", [](Capsule stream) { enter_scope(held<Stream>(stream)); });
  module.def("exit", [](Capsule stream) { exit_scope(held<Stream>(stream)); });
  module.def("throw_deferred_races", throw_deferred_races);
  module.def("finish_all", detail::finish_all_streams);
  module.def("set_fault_descriptor", detail::set_fault_descriptor);
});

}  // namespace
}  // namespace xpsim::python
