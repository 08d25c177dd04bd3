#pragma once

#include <nanobind/nanobind.h>

namespace shoal::python {

namespace nb = nanobind;

// What the Python half of the package provides. It lasts as long as the process.
struct Package {
  nb::handle array_class;     // derives from the Handle type
  nb::handle as_operand;      // makes an array of anything that NumPy would, or gives NotImplemented
  nb::handle dtypes;          // NumPy's, as a list in the order of DType
  nb::handle dtype_number;    // from anything that names a dtype to its place in that list
  nb::handle current_client;  // gives a Keeper, and may start a cluster for it
  nb::handle make_error;      // from the name of an Errc and a message to an exception
};

Package& package();

void add_handle_type(nb::module_& module);
void add_elementwise(nb::module_& module);
void add_selection(nb::module_& module);
void add_array_functions(nb::module_& module);
void add_library(nb::module_& module);
void add_clients(nb::module_& module);
void add_storage(nb::module_& module);
void add_frame_columns(nb::module_& module);
void add_frame_calls(nb::module_& module);
void add_frame_files(nb::module_& module);
void add_futures(nb::module_& module);
void add_worker(nb::module_& module);
void add_waiting(nb::module_& module);

// The Python exception for an error of shoal.
nb::object exception_for(const std::exception_ptr& error);

}  // namespace shoal::python
