#include "python/native/conversions.hpp"

#include "array/api/broadcast.hpp"
#include "python/native/keeping.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <complex>

namespace shoal::python {
namespace {

thread_local bool has_read_permuted = false;

Array array_in(const Handle& handle) {
  has_read_permuted = has_read_permuted || handle.is_permuted();
  return array_of(handle.read());
}

// Python's own numbers are weakly typed. NumPy's derive from some of them, and are not.
std::optional<Scalar> number_in(PyObject* object) {
  if (PyFloat_CheckExact(object)) return PyFloat_AS_DOUBLE(object);
  if (PyBool_Check(object)) return object == Py_True;
  if (PyComplex_CheckExact(object)) return std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
  if (!PyLong_Check(object)) return {};
  int overflow = 0;
  if (const auto small = PyLong_AsLongLongAndOverflow(object, &overflow); overflow == 0) return small;
  if (const auto large = PyLong_AsUnsignedLongLong(object); PyErr_Occurred() == nullptr) return large;
  PyErr_Clear();
  return from<double>(object);
}

template <class T>
T checked(T value) {
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

bool is_sequence(nb::handle object) { return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr()); }

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using enum nb::dlpack::dtype_code;
  const auto code = dtype == DType::boolean                       ? Bool
                    : is_complex(dtype)                           ? Complex
                    : is_signed_integer(dtype)                    ? Int
                    : is_float(dtype) && dtype != DType::bfloat16 ? Float
                                                                  : UInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * item_bytes(dtype)), 1};
}

}  // namespace

Handle* handle_in(nb::handle object) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(package().array_class.ptr())) &&
                 nb::inst_ready(object)
             ? nb::inst_ptr<Handle>(object)
             : nullptr;
}

std::optional<Operand> operand_in(nb::handle object) {
  if (const auto* handle = handle_in(object)) return array_in(*handle);
  if (const auto number = number_in(object.ptr())) return *number;
  const auto earlier = has_read_permuted;
  const auto converted = package().as_operand(object);
  has_read_permuted = earlier;
  const auto* handle = handle_in(converted);
  return handle != nullptr ? std::optional<Operand>(array_in(*handle)) : std::nullopt;
}

template <>
Operand from(nb::handle object) {
  auto operand = operand_in(object);
  if (!operand) nb::raise_type_error("expected an array or a number, not %s", nb::inst_name(object).c_str());
  return std::move(*operand);
}

template <>
Scalar from(nb::handle object) {
  if (const auto number = number_in(object.ptr())) return *number;
  if (const auto number = nb::hasattr(object, "item") ? number_in(object.attr("item")().ptr()) : std::nullopt)
    return *number;
  nb::raise_type_error("expected a number, not %s", nb::inst_name(object).c_str());
}

void read(nb::handle object, Array& array) {
  const auto* handle = handle_in(object);
  array = handle != nullptr ? array_in(*handle) : own_array(from<Operand>(object));
}

void read(nb::handle object, std::optional<Operand>& operand) {
  if (!object.is_none()) operand = from<Operand>(object);
}

void read(nb::handle object, DType& dtype) {
  for (int number = 0; const auto known : nb::borrow<nb::list>(package().dtypes)) {
    dtype = static_cast<DType>(number++);
    if (known.is(object) && !known.is_none()) return;
  }
  dtype = static_cast<DType>(from<int>(package().dtype_number(object)));
}

void read(nb::handle object, Shape& shape) {
  shape = is_sequence(object) ? from<std::vector<std::int64_t>>(object) : std::vector{from<std::int64_t>(object)};
}

void read(nb::handle object, Axes& axes) {
  if (!object.is_none()) axes = is_sequence(object) ? from<std::vector<int>>(object) : std::vector{from<int>(object)};
}

void read(nb::handle object, Chunks& chunks) {
  if (object.is_none()) return;
  if (!is_sequence(object)) {
    chunks = from<std::int64_t>(object);
  } else if (nb::len(object) > 0 && is_sequence(object[0])) {
    chunks = from<std::vector<Shape>>(object);
  } else {
    chunks = from<Shape>(object);
  }
}

void read(nb::handle object, std::int64_t& number) { number = checked(PyLong_AsLongLong(object.ptr())); }
void read(nb::handle object, std::uint64_t& number) { number = checked(PyLong_AsUnsignedLongLong(object.ptr())); }
void read(nb::handle object, int& number) {
  number = static_cast<int>(std::clamp<std::int64_t>(from<std::int64_t>(object), INT32_MIN, INT32_MAX));
}
void read(nb::handle object, double& number) { number = checked(PyFloat_AsDouble(object.ptr())); }
void read(nb::handle object, bool& flag) { flag = checked(PyObject_IsTrue(object.ptr())) != 0; }

void read(nb::handle object, std::string& text) {
  Py_ssize_t size = 0;
  char* bytes = nullptr;
  const char* start = PyBytes_Check(object.ptr()) ? (PyBytes_AsStringAndSize(object.ptr(), &bytes, &size), bytes)
                                                  : checked(PyUnicode_AsUTF8AndSize(object.ptr(), &size));
  text.assign(start, size);
}

void read(nb::handle object, std::filesystem::path& path) {
  PyObject* bytes = nullptr;
  checked(PyUnicode_FSConverter(object.ptr(), static_cast<void*>(&bytes)));
  path = from<std::string>(nb::steal(bytes));
}

void begin_call() { has_read_permuted = false; }

nb::object to_python(Handle handle) {
  auto object = nb::inst_alloc(package().array_class);
  new (nb::inst_ptr<Handle>(object)) Handle(std::move(handle));
  nb::inst_mark_ready(object);
  return object;
}

nb::object to_python(const Array& array) {
  const auto& value = expression_of(array);
  Handle handle(value);
  handle.variable().is_scalar = value->rank() == 0;
  handle.variable().has_unknown_layout = has_read_permuted && value->rank() > 1;
  shorten_if_long(value);
  return to_python(std::move(handle));
}

nb::object numpy_array(void* data, const Shape& shape, DType dtype, nb::handle owner) {
  static std::max_align_t nothing;
  const std::vector<std::size_t> lengths(shape.begin(), shape.end());
  auto array = nb::ndarray<nb::numpy>(data != nullptr ? data : &nothing, lengths.size(), lengths.data(), owner, nullptr,
                                      dlpack_dtype(dtype))
                   .cast(nb::rv_policy::reference);
  // The buffer protocol calls a 64-bit integer a long long, which to NumPy is another type than its int64.
  const bool is_renamed = dtype == DType::bfloat16 || (is_integer(dtype) && item_bytes(dtype) == 8);
  return is_renamed ? array.attr("view")(to_python(dtype)) : array;
}

nb::object to_python(const HostArray& values) {
  const auto& memory = detail::Access::values(values).memory;
  const nb::capsule owner(new HostMemory(memory), [](void* held) noexcept { delete static_cast<HostMemory*>(held); });
  return numpy_array(memory.get(), values.shape(), values.dtype(), owner);
}

nb::object to_python(DType dtype) {
  nb::object known = package().dtypes[static_cast<int>(dtype)];
  if (known.is_none()) throw nb::type_error("NumPy has no bfloat16; install ml_dtypes");
  return known;
}

nb::object to_python(const Shape& shape) {
  auto tuple = nb::steal(checked(PyTuple_New(std::ssize(shape))));
  for (Py_ssize_t axis = 0; const auto length : shape)
    PyTuple_SET_ITEM(tuple.ptr(), axis++, PyLong_FromLongLong(length));
  return tuple;
}

nb::object to_python(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
}

}  // namespace shoal::python
