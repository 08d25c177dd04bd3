// Between Python's objects and the library's types. Unlike nanobind's own conversions, these may throw.
#pragma once

#include "python/native/package.hpp"
#include "python/native/variable.hpp"

#include <shoal/host_array.hpp>

#include <filesystem>

namespace shoal::python {

// Null unless it is an array.
Handle* handle_in(nb::handle object);
// Nothing for an object that is neither an array, nor a number, nor data that NumPy would take.
std::optional<Operand> operand_in(nb::handle object);

void read(nb::handle object, Array& array);
void read(nb::handle object, std::optional<Operand>& operand);
void read(nb::handle object, DType& dtype);
void read(nb::handle object, Shape& shape);
void read(nb::handle object, Axes& axes);
void read(nb::handle object, Chunks& chunks);
void read(nb::handle object, std::int64_t& number);
void read(nb::handle object, std::uint64_t& number);
void read(nb::handle object, int& number);
void read(nb::handle object, double& number);
void read(nb::handle object, bool& flag);
// Of a str, or of bytes.
void read(nb::handle object, std::string& text);
void read(nb::handle object, std::filesystem::path& path);
inline void read(nb::handle object, nb::handle& same) { same = object; }

template <class T>
T from(nb::handle object);

template <class T>
  requires std::is_enum_v<T>
void read(nb::handle object, T& enumerator) {
  enumerator = static_cast<T>(from<int>(object));
}
template <class T>
void read(nb::handle object, std::optional<T>& value) {
  if (!object.is_none()) value = from<T>(object);
}
template <class T>
void read(nb::handle object, std::vector<T>& items) {
  for (const auto item : object) items.push_back(from<T>(item));
}

template <class T>
T from(nb::handle object) {
  T value{};
  read(object, value);
  return value;
}
template <>
Operand from(nb::handle object);
template <>
Scalar from(nb::handle object);

// Starts a call. Its arrays are then laid out as NumPy would lay out a function of the arrays that are read from now
// on.
void begin_call();

nb::object to_python(Handle handle);
nb::object to_python(const Array& array);
// A NumPy array, which owns the values.
nb::object to_python(const HostArray& values);
nb::object to_python(DType dtype);
nb::object to_python(const Shape& shape);
nb::object to_python(const std::string& text);
inline nb::object to_python(nb::object object) { return object; }
template <class T>
  requires std::is_arithmetic_v<T>
nb::object to_python(T number) {
  return nb::cast(number);
}
template <class T>
nb::object to_python(const std::vector<T>& items) {
  nb::list list;
  for (const auto& item : items) list.append(to_python(item));
  return list;
}

// A NumPy array over memory that `owner` holds, or that outlives it if that is null.
nb::object numpy_array(void* data, const Shape& shape, DType dtype, nb::handle owner);

// Adds a function whose arguments are all positional.
template <class Scope, class Result, class... Parameters>
void define(Scope& scope, const char* name, Result (*function)(Parameters...)) {
  scope.def(name, [name, function](const nb::args& given) -> nb::object {
    if (given.size() != sizeof...(Parameters))
      nb::raise_type_error("%s takes %zu arguments", name, sizeof...(Parameters));
    begin_call();
    const auto call = [&]<std::size_t... index>(std::index_sequence<index...>) {
      return function(from<std::remove_cvref_t<Parameters>>(given[index])...);
    };
    if constexpr (std::is_void_v<Result>) {
      call(std::index_sequence_for<Parameters...>());
      return nb::none();
    } else {
      return to_python(call(std::index_sequence_for<Parameters...>()));
    }
  });
}

}  // namespace shoal::python
