// This library does not link libpython, so that a worker loads it only for its first Python function.
#include "python/plugin/interpreter.hpp"

#include "core/base/fail.hpp"

#include <Python.h>
#include <dlfcn.h>

#include <memory>
#include <mutex>
#include <vector>

namespace shoal::python {
namespace {

#define SHOAL_PYTHON(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_DEFAULT, #function))

struct Installation {
  explicit Installation(const std::string& text) {
    for (std::size_t at = 0; at < text.size(); at += folders.back().size() + 1) folders.emplace_back(&text[at]);
    if (folders.size() < 3) fail(Errc::invalid_argument, "malformed task: it names no Python");
    version = folders[0];
    library = folders[1];
    executable = folders[2];
    folders.erase(folders.begin(), folders.begin() + 3);
  }

  std::string version, library, executable;
  std::vector<std::string> folders;
};

void load(const Installation& wanted) {
  // Extension modules look for Python's functions among the global symbols.
  if (SHOAL_PYTHON(Py_GetVersion) == nullptr && dlopen(wanted.library.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) {
    fail(Errc::unavailable,
         "a worker runs Python functions in the client's libpython, which it must find at the same path: {}",
         dlerror());
  }
  const auto version = SHOAL_PYTHON(Py_GetVersion);
  const std::string_view found = version != nullptr ? version() : "none";
  if (!found.starts_with(wanted.version + ".")) {
    fail(Errc::version_mismatch, "the client runs Python {}, but the worker has Python {}", wanted.version,
         found.substr(0, found.find(' ')));
  }
}

// Returns without the GIL.
void start(const Installation& wanted) {
  PyConfig config;
  SHOAL_PYTHON(PyConfig_InitPythonConfig)(&config);
  config.install_signal_handlers = 0;
  config.configure_c_stdio = 0;
  config.buffered_stdio = 0;  // the interpreter is never finalised
  SHOAL_PYTHON(PyConfig_SetBytesString)(&config, &config.program_name, wanted.executable.c_str());
  const auto status = SHOAL_PYTHON(Py_InitializeFromConfig)(&config);
  SHOAL_PYTHON(PyConfig_Clear)(&config);
  if (SHOAL_PYTHON(PyStatus_Exception)(status) != 0)
    fail(Errc::unavailable, "cannot start {}: {}", wanted.executable,
         status.err_msg != nullptr ? status.err_msg : "it exited");
  SHOAL_PYTHON(PyEval_SaveThread)();
}

// With the GIL. Returns the error, or nothing.
std::string import_package(const Installation& wanted) {
  const auto release = SHOAL_PYTHON(Py_DecRef);
  using Owned = std::unique_ptr<PyObject, decltype(release)>;
  auto* path = SHOAL_PYTHON(PySys_GetObject)("path");
  for (const auto& folder : wanted.folders) {
    const Owned name(SHOAL_PYTHON(PyUnicode_DecodeFSDefault)(folder.c_str()), release);
    if (SHOAL_PYTHON(PySequence_Contains)(path, name.get()) == 0) SHOAL_PYTHON(PyList_Append)(path, name.get());
  }
  if (Owned(SHOAL_PYTHON(PyImport_ImportModule)("shoal._worker"), release)) return {};
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* trace = nullptr;
  SHOAL_PYTHON(PyErr_Fetch)(&type, &value, &trace);
  const Owned text(SHOAL_PYTHON(PyObject_Str)(value), release);
  for (auto* part : {type, value, trace}) release(part);
  const char* cause = text ? SHOAL_PYTHON(PyUnicode_AsUTF8)(text.get()) : nullptr;
  return fmt::format("{} cannot import shoal: {}", wanted.executable, cause != nullptr ? cause : "?");
}

decltype(&PyGILState_Ensure) take_gil = nullptr;
decltype(&PyGILState_Release) give_gil = nullptr;

void prepare(const Installation& wanted) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  load(wanted);
  if (SHOAL_PYTHON(Py_IsInitialized)() == 0) start(wanted);
  if (take_gil == nullptr)
    std::tie(take_gil, give_gil) = std::pair(SHOAL_PYTHON(PyGILState_Ensure), SHOAL_PYTHON(PyGILState_Release));
  // This hold is never given back, so that the thread keeps its state from one function to the next.
  take_gil();
  const auto error = import_package(wanted);
  SHOAL_PYTHON(PyEval_SaveThread)();
  if (!error.empty()) fail(Errc::unavailable, "{}", error);
}

PyGILState_STATE enter(const std::string& installation) {
  thread_local std::string prepared;
  if (prepared.empty() || prepared != installation) prepare(Installation(installation));
  prepared = installation;
  return take_gil();
}

}  // namespace

InPython::InPython(const std::string& installation) : gil_state_(enter(installation)) {}
InPython::~InPython() { give_gil(static_cast<PyGILState_STATE>(gil_state_)); }

}  // namespace shoal::python
