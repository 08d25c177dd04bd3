#include "python/native/package.hpp"

#include <shoal/error.hpp>

#include <unistd.h>

namespace shoal::python {

Package& package() {
  static Package parts;
  return parts;
}

nb::object exception_for(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Error& known) {
    const std::string message = known.what();
    const auto text = nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
    return package().make_error(nb::str(std::string(to_string(known.code())).c_str()), text);
  }
}

}  // namespace shoal::python

NB_MODULE(_native, module) {
  using namespace shoal::python;
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& error, void* /*payload*/) {
    // At exit, Python ends a daemon thread by unwinding without an exception. nanobind cannot pass that on.
    while (!error) pause();
    const auto exception = exception_for(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  });
  module.attr("version") = SHOAL_VERSION;
  module.def("provide", [](const nb::kwargs& parts) {
    for (const auto& [name, part] : {std::pair("array_class", &Package::array_class),
                                     {"as_operand", &Package::as_operand},
                                     {"dtypes", &Package::dtypes},
                                     {"dtype_number", &Package::dtype_number},
                                     {"current_client", &Package::current_client},
                                     {"make_error", &Package::make_error}}) {
      if (parts.contains(name)) package().*part = nb::object(parts[name]).release();
    }
  });
  for (const auto add :
       {add_handle_type, add_elementwise, add_selection, add_array_functions, add_library, add_clients, add_storage,
        add_frame_columns, add_frame_calls, add_frame_files, add_futures, add_worker, add_waiting})
    add(module);
}
