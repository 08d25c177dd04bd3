// Checks the arguments of a task against its function's parameters, and encodes them.
#pragma once

#include <shoal/array.hpp>
#include <shoal/function.hpp>
#include <shoal/future.hpp>

#include <ranges>

namespace shoal::detail {

void write_array_input(ValueWriter& out, const Array& array);

template <class T>
concept ArrayValue = std::same_as<T, HostArray> || std::same_as<T, DeviceArray>;
template <class T>
concept Sequence = std::ranges::sized_range<const T>;
template <class T>
using FieldsOf = decltype(shoal_fields(std::declval<T&>()));
template <std::size_t index, class Tuple>
using ItemOf = std::remove_cvref_t<std::tuple_element_t<index, Tuple>>;

// Whether there is a Future or an Array in a T. A type may contain itself, so the search has a depth.
template <class T, int depth = 8>
constexpr bool has_inputs() {
  if constexpr (is_instance<T, Future> || std::is_same_v<T, Array>) {
    return true;
  } else if constexpr (depth > 0 && HasFields<T>) {
    return has_inputs<FieldsOf<T>, depth>();
  } else if constexpr (depth > 0 && is_instance<T, std::optional>) {
    return has_inputs<typename T::value_type, depth - 1>();
  } else if constexpr (depth > 0 && Sequence<T>) {
    return has_inputs<std::ranges::range_value_t<const T>, depth - 1>();
  } else if constexpr (depth > 0 && TupleLike<T>) {
    return []<std::size_t... index>(std::index_sequence<index...>) {
      return (has_inputs<ItemOf<index, T>, depth - 1>() || ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else {
    return false;
  }
}

template <class P, class A>
concept EquallyLong = std::tuple_size<P>::value == std::tuple_size<A>::value;
template <class P, class A>
concept ItemByItem = (MapLike<P> && MapLike<A>) || (is_instance<P, std::vector> && Sequence<A>) ||
                     (is_std_array<P> && EquallyLong<P, A>);

// Encodes the argument as a P, with a gap for each future and each array in it.
template <class P, class A>
void write_argument(ValueWriter& out, const A& argument) {
  if constexpr (std::is_same_v<P, A> || (ArrayValue<P> && ArrayValue<A>)) {
    detail::write_value(out, argument);
  } else if constexpr (!has_inputs<A>()) {
    out.bytes += detail::encode_argument<P>(argument);
  } else if constexpr (std::is_same_v<A, Future<P>>) {
    write_input(out, argument);
  } else if constexpr (is_instance<P, std::optional> && is_instance<A, std::optional>) {
    detail::write_value(out, argument.has_value());
    if (argument) detail::write_argument<typename P::value_type>(out, *argument);
  } else if constexpr (is_instance<P, std::optional>) {
    detail::write_value(out, true);
    detail::write_argument<typename P::value_type>(out, argument);
  } else if constexpr (is_instance<A, Future>) {
    static_assert(ArrayValue<P> && ArrayValue<typename A::value_type>,
                  "a Future that is an argument must hold exactly the type of the function's parameter");
    write_input(out, argument);
  } else if constexpr (std::is_same_v<A, Array>) {
    static_assert(ArrayValue<P>, "an Array can be the argument only for a HostArray or a DeviceArray");
    write_array_input(out, argument);
  } else if constexpr (HasFields<P> && HasFields<A>) {
    detail::write_argument<FieldsOf<P>>(out, shoal_fields(const_cast<A&>(argument)));
  } else if constexpr (TupleLike<P> && TupleLike<A> && EquallyLong<P, A>) {
    [&]<std::size_t... index>(std::index_sequence<index...>) {
      (detail::write_argument<ItemOf<index, P>>(out, std::get<index>(argument)), ...);
    }(std::make_index_sequence<std::tuple_size_v<P>>());
  } else if constexpr (ItemByItem<P, A>) {
    write_count(out, std::ranges::size(argument));
    for (const auto& item : argument) detail::write_argument<typename P::value_type>(out, item);
  } else {
    static_assert(sizeof(P*) == 0, "an argument does not have the type of the function's parameter");
  }
}

template <class... P, class... A>
ValueWriter task_arguments(const A&... given) {
  ValueWriter arguments;
  if constexpr ((std::is_same_v<P, BlockContext&> || ...)) {
    static_assert(sizeof...(P) == 0, "a function that takes a BlockContext is for map_blocks, and cannot be a task");
  } else if constexpr (sizeof...(P) != sizeof...(A)) {
    static_assert(sizeof...(P) == sizeof...(A),
                  "give one argument, or to map one range, for each of the function's parameters");
  } else {
    (detail::write_argument<std::remove_cvref_t<P>>(arguments, given), ...);
  }
  return arguments;
}

}  // namespace shoal::detail
