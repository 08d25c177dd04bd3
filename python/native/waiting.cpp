#include "python/native/waiting.hpp"

#include "python/native/package.hpp"

#include <unistd.h>

#include <thread>
#include <utility>

namespace shoal::python {
namespace {

// What the program wants to hear from the calls of this thread.
struct Listener {
  nb::handle tick;  // takes the tasks done and their total, and may raise
  std::shared_ptr<Supervisor::Progress> progress;

  void tell() const { progress ? tick(progress->done.load(), progress->total.load()) : tick(0, 0); }
};
thread_local const Listener* listener = nullptr;

std::atomic<std::thread::id> exiting_thread;

// Python ends a thread that asks for the GIL while it is finalising, by unwinding, which C++ does not survive.
void take_gil(PyThreadState* state) {
  const auto exiting = exiting_thread.load();
  while (exiting != std::thread::id() && exiting != std::this_thread::get_id()) pause();
  PyEval_RestoreThread(state);
}

}  // namespace

void without_gil(const std::function<void()>& work) {
  std::exception_ptr interruption;
  std::exception_ptr failure;
  auto* state = PyEval_SaveThread();
  const auto wants_stop = [&] {
    take_gil(state);
    try {
      if (!interruption && PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!interruption && listener != nullptr) listener->tell();
    } catch (const nb::python_error&) {
      interruption = std::current_exception();
    }
    state = PyEval_SaveThread();
    return interruption != nullptr;
  };
  try {
    const Supervisor supervisor(std::cref(wants_stop), listener != nullptr ? listener->progress : nullptr);
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  take_gil(state);
  if (interruption || failure) std::rethrow_exception(interruption ? interruption : failure);
}

void add_waiting(nb::module_& module) {
  module.def("begin_exit", [] { exiting_thread = std::this_thread::get_id(); });
  module.def("supervised", [](nb::handle work, nb::handle tick, bool counts_tasks) {
    const Listener own{tick, counts_tasks ? std::make_shared<Supervisor::Progress>() : nullptr};
    const auto* outer = std::exchange(listener, &own);
    auto result = nb::steal(PyObject_CallNoArgs(work.ptr()));
    listener = outer;
    if (!result) throw nb::python_error();
    if (counts_tasks) own.tell();
    return result;
  });
}

}  // namespace shoal::python
