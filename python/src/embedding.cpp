#include "embedding.hpp"

#include <atomic>
#include <chrono>
#include <vector>

#include <xpsim/detail/embedding.hpp>
#include <xpsim/foreign.hpp>

#include "gil.hpp"
#include "setup.hpp"

namespace xpsim::python {
namespace {

using detail::Scope;
using detail::ScopeRef;

constexpr const char* capsule_name = "xpsim.scope";
PyObject* scope_variable = nullptr;      // A ContextVar: None, or a capsule of a ScopeRef.
std::atomic<std::size_t> capsule_count;  // While there is none, no task can have a scope.

ScopeRef* scope_in(PyObject* capsule) {
  return static_cast<ScopeRef*>(PyCapsule_GetPointer(capsule, capsule_name));
}

ScopeRef task_scope() {
  if (capsule_count.load(std::memory_order_relaxed) == 0 || !on_python_thread()) return nullptr;
  const HeldGil gil;
  PyObject* value = nullptr;
  if (PyContextVar_Get(scope_variable, Py_None, &value) < 0) throw PythonError{};
  const Ref owner(value);
  return PyCapsule_IsValid(value, capsule_name) != 0 ? *scope_in(value) : nullptr;
}

void set_task_scope(ScopeRef scope) {
  Ref value = Ref::to(Py_None);
  if (scope) {
    auto held = std::make_unique<ScopeRef>(std::move(scope));
    value = Ref(PyCapsule_New(held.get(), capsule_name, [](PyObject* capsule) {
      delete scope_in(capsule);
      --capsule_count;
    }));
    static_cast<void>(held.release());
    ++capsule_count;
  }
  const Ref token(PyContextVar_Set(scope_variable, value.get()));
}

void* unlock() { return on_python_thread() && PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr; }

void relock(void* state) {
  if (state != nullptr) take_gil_or_sleep([&] { PyEval_RestoreThread(static_cast<PyThreadState*>(state)); });
}

void poll() {
  if (!on_python_thread()) return;
  if (PyGILState_Check() == 0) {
    // Getting the GIL back from a busy thread takes milliseconds, so ask seldom.
    thread_local std::chrono::steady_clock::time_point next;
    const auto now = std::chrono::steady_clock::now();
    if (now < next) return;
    next = now + std::chrono::milliseconds(100);
  }
  const HeldGil gil;
  if (PyErr_CheckSignals() < 0) throw PythonError{};
}

void drop_reference(void* object) {
  const HeldGil gil;
  Py_XDECREF(static_cast<PyObject*>(object));
}

void let_go(void* object) { detail::run_release(drop_reference, object); }

}  // namespace

void enter_scope(Scope::Setting setting) {
  set_task_scope(std::make_shared<const Scope>(task_scope(), std::move(setting)));
}

void exit_scope(const Scope::Setting& setting) {
  const ScopeRef innermost = task_scope();
  std::vector<const Scope*> inside;  // Generators can leave their managers out of order.
  const Scope* leaving = innermost.get();
  for (; leaving != nullptr && leaving->setting != setting; leaving = leaving->parent.get()) {
    inside.push_back(leaving);
  }
  if (leaving == nullptr) return;
  ScopeRef scope = leaving->parent;
  for (; !inside.empty(); inside.pop_back()) {
    scope = std::make_shared<const Scope>(std::move(scope), inside.back()->setting);
  }
  set_task_scope(std::move(scope));
}

std::shared_ptr<void> keep_alive(Ref object) { return {object.release(), let_go}; }

void install_embedding() {
  scope_variable = checked(PyContextVar_New(capsule_name, nullptr));
  detail::set_embedding({caller, task_scope, unlock, relock, poll});
}

}  // namespace xpsim::python
