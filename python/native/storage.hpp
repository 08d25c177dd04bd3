// Options come as dicts with the names of the library's fields.
#pragma once

#include "python/native/conversions.hpp"

#include <shoal/storage_options.hpp>

namespace shoal::python {

// Leaves a field as it is unless the dict has its name.
inline auto reader_of(nb::handle given) {
  return [given = nb::cast<nb::dict>(given)](const char* name, auto& field) {
    if (given.contains(name)) read(given[name], field);
  };
}

StoreOptions store_options(nb::handle given);

}  // namespace shoal::python
