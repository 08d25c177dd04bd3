// The base of the array class: its operators, its basic indexing and its views.
#include "array/api/axis_list.hpp"
#include "array/api/broadcast.hpp"
#include "python/native/conversions.hpp"
#include "python/native/selection.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/linalg.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal::python {
namespace {

using Binary = Array (*)(const Operand&, const Operand&);

// Nothing if it is an array, a list or a bool.
std::optional<Index> basic_index(nb::handle item) {
  auto* object = item.ptr();
  if (item.is_none()) return newaxis;
  if (object == Py_Ellipsis) return ellipsis;
  if (PySlice_Check(object)) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(object, &start, &stop, &step) != 0) throw nb::python_error();
    return Slice{start, stop, step};
  }
  if (PyBool_Check(object) || PyIndex_Check(object) == 0 || PySequence_Check(object) != 0 || handle_in(item) != nullptr)
    return {};
  const auto position = PyNumber_AsSsize_t(object, PyExc_IndexError);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return position;
}

std::optional<std::vector<Index>> indexes_in(nb::handle key, bool allows_arrays = false) {
  std::vector<Index> indexes;
  for (const auto item : PyTuple_Check(key.ptr()) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key)) {
    auto index = basic_index(item);
    if (!index && !allows_arrays) return {};
    indexes.push_back(index ? *index : Index(from<Array>(item)));
  }
  return indexes;
}

template <class Work>
auto raising_index_error(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw nb::index_error(error.what());
  }
}

Handle part_of(const Handle& whole, const std::vector<Index>& indexes) {
  return whole.part(raising_index_error([&] { return region_of(whole.shape(), indexes); }));
}

nb::object get_item(nb::pointer_and_handle<Handle> self, nb::handle key) {
  const auto indexes = indexes_in(key);
  if (!indexes) return self.h.attr("_get_by_arrays")(key);
  auto part = part_of(*self.p, *indexes);
  const auto is_ellipsis = [](const Index& index) {
    return std::holds_alternative<Ellipsis>(detail::Access::value(index));
  };
  const bool is_element = part.shape().empty() && std::ranges::none_of(*indexes, is_ellipsis);
  // A scalar has no views, through which it could change.
  return is_element || part.variable().is_scalar ? to_python(array_of(part.read())) : to_python(std::move(part));
}

bool is_list_or_tuple(nb::handle object) { return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()); }

void set_item(nb::pointer_and_handle<Handle> self, nb::handle key, nb::handle values) {
  const auto indexes = indexes_in(key);
  if (!indexes) return void(self.h.attr("_set_by_arrays")(key, values));
  const auto part = part_of(*self.p, *indexes);
  // a[i] += b has already written through the view, which Python now assigns to itself.
  if (const auto* given = handle_in(values); given != nullptr && given->is_same_view_as(part) && part.is_writable())
    return;
  // A list has no dtype of its own, and one that was guessed for it might round its numbers.
  part.write(from<Operand>(is_list_or_tuple(values) ? self.h.attr("_in_own_dtype")(values) : nb::borrow(values)));
}

// As with NumPy's scalars, [0] * n is a longer list.
bool repeats(nb::handle sequence, nb::handle count) {
  const auto* handle = is_list_or_tuple(sequence) ? handle_in(count) : nullptr;
  return handle != nullptr && handle->variable().is_scalar && is_integer(handle->dtype());
}

Array product_of(const Operand& a, const Operand& b) { return matmul(own_array(a), own_array(b)); }

nb::object operate(Binary function, nb::handle left, nb::handle right) {
  if (function == Binary(multiply) && (repeats(left, right) || repeats(right, left)))
    return nb::borrow(Py_NotImplemented);
  if (auto selection = function != product_of && has_selections() ? selection_of(function, left, right) : nullptr)
    return to_python(Handle(std::move(selection)));
  begin_call();
  const auto first = operand_in(left);
  const auto second = operand_in(right);
  return first && second ? to_python(function(*first, *second)) : nb::borrow(Py_NotImplemented);
}

// As NumPy's `out`: the shape stays, and the dtype may narrow only within its kind.
void write_result(const Handle& target, const Array& result) {
  if (info(result.dtype()).kind > info(target.dtype()).kind) {
    nb::raise_type_error("cannot cast the result from %s to %s with the casting rule 'same_kind'",
                         std::string(to_string(result.dtype())).c_str(),
                         std::string(to_string(target.dtype())).c_str());
  }
  target.write(broadcast_to(result, target.shape()));
}

// False if the target is no selection, or must be counted for this.
bool change_selection(Binary function, nb::pointer_and_handle<Handle> self, nb::handle other) {
  if (!self.p->variable().selection() || !self.p->is_writable() || function == product_of) return false;
  const auto uncast = selection_of(function, self.h, other);
  if (!uncast || info(uncast->everywhere()->dtype).kind > info(self.p->dtype()).kind) return false;
  auto result = selection_of(function, self.h, other, self.p->dtype());
  if (!result) return false;
  self.p->variable().write_selection(std::move(result));
  return true;
}

nb::object operate_in_place(Binary function, nb::pointer_and_handle<Handle> self, nb::handle other) {
  if (self.p->variable().is_scalar) return operate(function, self.h, other);
  if (change_selection(function, self, other)) return nb::borrow(self.h);
  // After NotImplemented, Python would bind the name to the other operand's result, and no view would see a write.
  const auto second = from<Operand>(other);
  write_result(*self.p, function(array_of(self.p->read()), second));
  return nb::borrow(self.h);
}

void add_operators(nb::class_<Handle>& type) {
  const std::initializer_list<std::pair<const char*, Binary>> arithmetic{{"add", add},
                                                                         {"sub", subtract},
                                                                         {"mul", multiply},
                                                                         {"truediv", divide},
                                                                         {"floordiv", floor_divide},
                                                                         {"mod", remainder},
                                                                         {"pow", pow},
                                                                         {"and", bitwise_and},
                                                                         {"or", bitwise_or},
                                                                         {"xor", bitwise_xor},
                                                                         {"lshift", bitwise_left_shift},
                                                                         {"rshift", bitwise_right_shift},
                                                                         {"matmul", product_of}};
  const auto other = nb::arg("other").none();
  for (const auto& [name, function] : arithmetic) {
    type.def(
        fmt::format("__{}__", name).c_str(), [function](nb::handle a, nb::handle b) { return operate(function, a, b); },
        other);
    type.def(
        fmt::format("__r{}__", name).c_str(),
        [function](nb::handle a, nb::handle b) { return operate(function, b, a); }, other);
    type.def(
        fmt::format("__i{}__", name).c_str(),
        [function](nb::pointer_and_handle<Handle> a, nb::handle b) { return operate_in_place(function, a, b); }, other);
  }
  for (const auto& [name, function] : {std::pair<const char*, Binary>("__eq__", equal),
                                       {"__ne__", not_equal},
                                       {"__lt__", less},
                                       {"__le__", less_equal},
                                       {"__gt__", greater},
                                       {"__ge__", greater_equal}})
    type.def(name, [function](nb::handle a, nb::handle b) { return operate(function, a, b); }, other);
}

const Handle& viewed(nb::handle object) {
  const auto* handle = handle_in(object);
  if (handle == nullptr) throw nb::type_error("expected a shoal array");
  return *handle;
}

Handle transposed(nb::handle a, const std::vector<int>& axes) {
  const auto shape = viewed(a).shape();
  if (axes.size() != shape.size())
    fail(Errc::invalid_argument, "transpose: {} axes are given for shape {}", axes.size(), to_string(shape));
  Region region{IndexMap(shape.size()), {}};
  for (const auto axis : checked_axes("transpose", axes, shape.size())) {
    region.map[axis].axis = static_cast<int>(region.shape.size());
    region.shape.push_back(shape[axis]);
  }
  return viewed(a).part(region);
}

void add_views(nb::module_& module) {
  define(module, "transpose", transposed);
  define(
      module, "reshape_view", +[](nb::handle a, const Shape& shape) {
        auto view = viewed(a).reshaped(shape);
        return view ? to_python(std::move(*view)) : nb::none();
      });
  define(
      module, "broadcast_to", +[](nb::handle a, const Shape& shape) {
        return viewed(a).derived([shape](const Array& base) { return broadcast_to(base, shape); });
      });
  define(
      module, "diagonal", +[](nb::handle a, std::int64_t offset) {
        return viewed(a).derived([offset](const Array& base) { return linalg::diagonal(base, offset); });
      });
  define(
      module, "sliding_window_view", +[](nb::handle a, const Shape& window, const Axes& axes) {
        return viewed(a).derived([=](const Array& base) { return sliding_window_view(base, window, axes); });
      });
  define(
      module, "real_view", +[](nb::handle a) {
        return viewed(a).derived(real,
                                 [](const Array& base, const Array& part) { return make_complex(part, imag(base)); });
      });
  define(
      module, "imag_view", +[](nb::handle a) {
        return viewed(a).derived(imag,
                                 [](const Array& base, const Array& part) { return make_complex(real(base), part); });
      });
  define(
      module, "read_only", +[](nb::handle a) {
        auto view = viewed(a);
        view.forbid_writes();
        return view;
      });
  // An array that is no scalar, and whose layout is known to be row-major or is not known.
  define(
      module, "copy", +[](const Array& a, bool is_row_major) {
        Handle copy(expression_of(a));
        copy.variable().has_unknown_layout = !is_row_major && a.ndim() > 1;
        return copy;
      });
  define(module, "write_result", +[](nb::handle target, const Array& result) { write_result(viewed(target), result); });
  // These take a key among whose indexes there are arrays.
  define(
      module, "get_by_arrays", +[](const Array& a, nb::handle key) {
        const auto indexes = indexes_in(key, true).value_or(std::vector<Index>());
        return raising_index_error([&] { return a[indexes]; });
      });
  define(
      module, "set_by_arrays", +[](nb::handle a, nb::handle key, const Operand& values) {
        viewed(a).write(array_of(viewed(a).read()).set(indexes_in(key, true).value_or(std::vector<Index>()), values));
      });
}

// Other views of the same elements keep their shapes.
void set_shape(Handle& self, nb::handle shape) {
  auto view = self.reshaped(from<Shape>(shape));
  if (!view) throw nb::attribute_error("this shape needs a copy of the array, so use reshape");
  self = std::move(*view);
}

}  // namespace

void add_handle_type(nb::module_& module) {
  nb::class_<Handle> type(module, "Handle", nb::is_weak_referenceable());
  type.def_prop_rw(
          "shape", [](const Handle& self) { return to_python(Shape(self.shape())); }, set_shape)
      .def_prop_ro("ndim", [](const Handle& self) { return self.shape().size(); })
      .def_prop_ro("size", [](const Handle& self) { return product(self.shape()); })
      .def_prop_ro("dtype", [](const Handle& self) { return to_python(self.dtype()); })
      .def_prop_ro("chunks", [](const Handle& self) { return nb::tuple(to_python(array_of(self.read()).chunks())); })
      .def_prop_ro("_is_row_major", &Handle::is_row_major)
      .def_prop_ro("_is_permuted", &Handle::is_permuted)
      .def_prop_ro("_is_writable", &Handle::is_writable)
      .def_prop_ro("_is_scalar", [](const Handle& self) { return self.variable().is_scalar; })
      // It differs for arrays whose values may differ.
      .def_prop_ro("_serial", [](const Handle& self) { return self.read()->serial; })
      .def("__getitem__", get_item, nb::arg("key").none())
      .def("__setitem__", set_item, nb::arg("key").none(), nb::arg("values").none());
  add_operators(type);
  add_views(module);
}

}  // namespace shoal::python
