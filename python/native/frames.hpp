// In Python a frame is a dict from names to columns, and a time is a tuple of its ticks and its unit.
#pragma once

#include "python/native/conversions.hpp"
#include "python/native/keeping.hpp"
#include "python/native/waiting.hpp"

namespace shoal::python {

template <>
Column from(nb::handle object);
template <>
ColumnType from(nb::handle object);
template <>
Literal from(nb::handle object);
template <>
ColumnNames from(nb::handle object);
template <>
DataFrame from(nb::handle object);

nb::object columns_by_name(const DataFrame& frame);

// The frame that a call of the client makes, without the GIL.
template <class Call>
nb::object made_on(nb::handle keeper, const Call& call) {
  return columns_by_name(waiting([&, &client = nb::cast<Keeper&>(keeper).client] { return call(client); }));
}

}  // namespace shoal::python
