// Checks the arguments of a task against its function's parameters, and encodes them.
#pragma once

#include <shoal/function.hpp>
#include <shoal/future.hpp>

namespace shoal::detail {

struct TaskArguments {
  // Throws if the task's arguments grow past their limit.
  void add(std::string_view encoded);
  void add(const Ticket& future);

  std::string packed{};
  std::vector<Ticket> inputs{};
};

template <class Parameter, class Argument>
void add_argument(TaskArguments& arguments, const Argument& argument) {
  arguments.add(detail::encode_argument<Parameter>(argument));
}

template <class Parameter, class T>
void add_argument(TaskArguments& arguments, const Future<T>& future) {
  static_assert(std::is_same_v<std::remove_cvref_t<Parameter>, T>,
                "a Future that is an argument must hold exactly the type of the function's parameter");
  arguments.add(FutureAccess::ticket(future));
}

template <class... P, class... A>
TaskArguments task_arguments(const A&... given) {
  TaskArguments arguments;
  if constexpr ((std::is_same_v<P, BlockContext&> || ...)) {
    static_assert(sizeof...(P) == 0, "a function that takes a BlockContext is for map_blocks, and cannot be a task");
  } else if constexpr (sizeof...(P) != sizeof...(A)) {
    static_assert(sizeof...(P) == sizeof...(A),
                  "give one argument, or to map one range, for each of the function's parameters");
  } else {
    (detail::add_argument<P>(arguments, given), ...);
  }
  return arguments;
}

}  // namespace shoal::detail
