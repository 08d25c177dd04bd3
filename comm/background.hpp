#pragma once

#include "core/base/fail.hpp"
#include "core/os/awaited.hpp"

#include <shoal/completion.hpp>

#include <optional>
#include <stop_token>
#include <system_error>
#include <thread>
#include <tuple>

namespace shoal {

// Makes an async operation of a blocking one that starts or stops threads and processes anyway.
template <class... Result, class Blocking>
void complete_in_background(const detail::Handler<Result...>& handler, Blocking blocking) {
  const std::stop_source stop;
  handler->on_cancel([stop] { stop.request_stop(); });
  auto work = [handler, blocking = std::optional(std::move(blocking)), token = stop.get_token()]() mutable {
    std::exception_ptr error;
    std::tuple<Result...> result;
    try {
      // Whatever waits for files or stores on this thread asks it, and so hears of a cancellation too.
      const Supervisor supervisor([&] { return token.stop_requested(); });
      if constexpr (sizeof...(Result) == 0) {
        (*blocking)(token);
      } else {
        result = (*blocking)(token);
      }
    } catch (...) {
      error = std::current_exception();
    }
    blocking.reset();  // the program may exit as soon as it hears, so nothing is left to do afterwards
    std::apply([&](Result&... values) { handler->complete(std::move(error), std::move(values)...); }, result);
  };
  try {
    std::thread(std::move(work)).detach();
  } catch (const std::system_error& refusal) {
    const auto error = make_error(Errc::unavailable, "cannot start a thread: {}", refusal.what());
    handler->complete(std::make_exception_ptr(error), Result()...);
  }
}

}  // namespace shoal
