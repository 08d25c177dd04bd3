// Spells out how a type is encoded, for a caller in another language.
#pragma once

#include <shoal/value.hpp>

namespace shoal::detail {

// A number has the letter of Python's struct module. `s` is a string, `S` a shape, `A` an array and `v` void. `[` and
// `O` come before the item of a list and of an optional, and `{` before a key and a value. A tuple or a struct has its
// fields in parentheses. Anything else, or too deep, is `x`.
template <class Given, int depth = 8>
std::string spelling_of() {
  using T = std::remove_cvref_t<Given>;
  if constexpr (std::is_void_v<T>) {
    return "v";
  } else if constexpr (std::is_enum_v<T>) {
    return spelling_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_arithmetic_v<T> && Element<T>) {
    return {"?bhiqBHIQfd"[static_cast<int>(dtype_of<T>)]};
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, Shape>) {
    return std::is_same_v<T, Shape> ? "S" : "s";
  } else if constexpr (std::is_same_v<T, HostArray> || std::is_same_v<T, DeviceArray>) {
    return "A";
  } else if constexpr (depth > 0 && HasFields<T>) {
    return spelling_of<decltype(shoal_fields(std::declval<T&>())), depth>();
  } else if constexpr (depth > 0 && MapLike<T>) {
    return '{' + spelling_of<typename T::key_type, depth - 1>() + spelling_of<typename T::mapped_type, depth - 1>();
  } else if constexpr (depth > 0 && (is_instance<T, std::vector> || is_std_array<T> || is_instance<T, std::optional>)) {
    return (is_instance<T, std::optional> ? 'O' : '[') + spelling_of<typename T::value_type, depth - 1>();
  } else if constexpr (depth > 0 && TupleLike<T>) {
    return []<std::size_t... index>(std::index_sequence<index...>) {
      return (std::string("(") + ... + spelling_of<std::tuple_element_t<index, T>, depth - 1>()) + ')';
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else {
    return "x";
  }
}

// The result, and then each parameter.
template <class... T>
std::string spelling_of_all() {
  return (spelling_of<T>() + ...);
}

}  // namespace shoal::detail
