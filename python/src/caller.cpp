// Finding the user's line. What is learnt of a code object is kept on it.
#include <string>
#include <unordered_set>
#include <vector>

#include "embedding.hpp"
#include "gil.hpp"
#include "imported.hpp"

#if PY_VERSION_HEX < 0x030C0000
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#endif

namespace xpsim::python {
namespace {

struct CodeFacts {
  const char* file;
  bool is_array_layer;
  std::vector<std::uint32_t> lines{};  // By instruction; 0 until asked for. Python searches in linear time.
};

/// Whether the module is part of xpsim, or of a layer over any array library, perhaps a vendored copy.
bool is_array_layer(std::string_view module) {
  const std::string dotted = "." + std::string(module) + ".";
  const auto has = [&](const char* part) { return dotted.find(part) != std::string::npos; };
  return dotted.starts_with(".xpsim.") ||
         ((has(".array_api_compat.") || has(".array_api_extra.")) && !has(".tests."));
}

CodeFacts learn(PyFrameObject* frame, PyCodeObject* code) {
  static auto& files = *new std::unordered_set<std::string>;  // A Site's file lives for ever.
  const Ref path(PyUnicode_AsEncodedString(code->co_filename, "utf-8", "backslashreplace"));
  const Ref globals(PyFrame_GetGlobals(frame));
  PyObject* module = PyDict_GetItemString(globals.get(), "__name__");
  return {files.emplace(PyBytes_AS_STRING(path.get())).first->c_str(),
          module != nullptr && PyUnicode_Check(module) && is_array_layer(text_of(module))};
}

CodeFacts& facts_of(PyFrameObject* frame) {
  static const Py_ssize_t index =
      PyUnstable_Eval_RequestCodeExtraIndex([](void* facts) { delete static_cast<CodeFacts*>(facts); });
  PyCodeObject* code = PyFrame_GetCode(frame);
  const Ref owner(reinterpret_cast<PyObject*>(code));
  void* known = nullptr;
  if (index < 0 || PyUnstable_Code_GetExtra(owner.get(), index, &known) < 0) throw PythonError{};
  if (known != nullptr) return *static_cast<CodeFacts*>(known);
  auto facts = std::make_unique<CodeFacts>(learn(frame, code));
  if (PyUnstable_Code_SetExtra(owner.get(), index, facts.get()) < 0) throw PythonError{};
  return *facts.release();
}

Site site_of(PyFrameObject* frame, CodeFacts& facts) {
  const auto instruction = static_cast<std::size_t>(std::max(PyFrame_GetLasti(frame), 0)) / 2;
  if (instruction >= facts.lines.size()) facts.lines.resize(instruction + 1);
  std::uint32_t& line = facts.lines[instruction];
  if (line == 0) line = static_cast<std::uint32_t>(std::max(PyFrame_GetLineNumber(frame), 0));
  return {facts.file, line};
}

Site find_caller() {
  PyFrameObject* innermost = PyEval_GetFrame();
  if (innermost == nullptr) return {};
  Ref owner;
  for (PyFrameObject* frame = innermost; frame != nullptr;) {
    CodeFacts& facts = facts_of(frame);
    if (!facts.is_array_layer) return site_of(frame, facts);
    frame = PyFrame_GetBack(frame);
    if (frame != nullptr) owner = Ref(reinterpret_cast<PyObject*>(frame));
  }
  return site_of(innermost, facts_of(innermost));
}

}  // namespace

Site caller() noexcept {
  if (!on_python_thread()) return {};
  const HeldGil gil;
  // An array may be freed, and its line asked for, while an exception is on its way up.
  PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  Site site;
  try {
    site = find_caller();
  } catch (...) {
    site = {};
  }
  PyErr_Restore(type, value, traceback);
  return site;
}

}  // namespace xpsim::python
