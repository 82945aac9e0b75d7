// Taking the GIL from C++ that may run on any thread, even while the interpreter shuts down.
#pragma once

#include <Python.h>
#include <unistd.h>

namespace xpsim::python {

/// At exit, Python ends a daemon thread that asks for the GIL by unwinding its stack, which aborts the
/// process at the first destructor. Such a thread sleeps here instead, as it does from Python 3.14 on.
template <class Take>
void take_gil_or_sleep(Take&& take) noexcept {
  try {
    take();
  } catch (...) {
    while (true) pause();
  }
}

/// Holds the GIL for its lifetime, whether or not the thread had it.
class HeldGil {
 public:
  HeldGil() noexcept {
    take_gil_or_sleep([&] { state_ = PyGILState_Ensure(); });
  }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_{};
};

/// Whether this thread is one of Python's, in an interpreter that still runs.
inline bool on_python_thread() noexcept {
  return Py_IsInitialized() != 0 && PyGILState_GetThisThreadState() != nullptr;
}

}  // namespace xpsim::python
