#include "interchange.hpp"

#include "extension.hpp"
#include "release.hpp"

namespace xpsim::python {
namespace {

/// A producer's callback may run Python code: not once Python is going, nor with an exception set.
void release_beside_python(detail::Release release, void* object) {
  if (Py_IsInitialized() == 0) return;
  std::optional<pybind11::error_scope> set_aside;
  if (PyGILState_Check() != 0) set_aside.emplace();
  release_in_turn(release, object);
}

const Extension extension([](pybind11::module_& module) {
  detail::set_release_runner(release_beside_python);
  define_dlpack(module.ptr());
});

}  // namespace
}  // namespace xpsim::python
