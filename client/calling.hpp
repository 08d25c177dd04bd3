// Runs a Call for a blocking caller or for a completion handler. `pick` makes the caller's result from the call's.
#pragma once

#include "client/arrays/first_runs.hpp"
#include "client/connection.hpp"
#include "comm/background.hpp"
#include "core/os/awaited.hpp"

#include <shoal/client.hpp>

#include <utility>

namespace shoal {

inline constexpr auto as_it_is = [](auto result) { return result; };

// Gives the call its request's id, and returns the session that it goes through.
inline detail::Session& address(Call& call, detail::Session& main) {
  auto& session = main.reaching(call.gpu);
  call.request = session.next_request();
  return session;
}

inline auto canceller(const std::shared_ptr<Mailbox>& mailbox, RequestId request) {
  return [mailbox, request] {
    mailbox->post(
        [request](detail::Session& open) { open.fail(request, {Errc::cancelled, "the call was cancelled"}); });
  };
}

template <class Kind, class... Arguments>
Kind::Result wait_on(detail::Session& main, const std::stop_token& stop, const Arguments&... arguments) {
  if constexpr (std::is_same_v<Kind, Computation>) {
    if (needs_first_runs(arguments...)) return after_first_runs(main, stop, arguments...);
  }
  struct Outcome {
    Awaited end;
    std::exception_ptr error;
    Kind::Result result;
  };
  const auto outcome = std::make_shared<Outcome>();
  const auto call = std::make_shared<Kind>(main, arguments...);
  const auto& mailbox = address(*call, main).mailbox();
  call->ended = [outcome](Call& ended, std::exception_ptr error) {
    outcome->error = std::move(error);
    outcome->result = std::move(static_cast<Kind&>(ended).result);
    outcome->end.set();
  };
  detail::Session::begin(*mailbox, call);

  const auto cancel = canceller(mailbox, call->request);
  const std::stop_callback on_stop(stop, cancel);
  outcome->end.wait(std::cref(cancel));
  if (outcome->error) std::rethrow_exception(std::exchange(outcome->error, {}));
  return std::exchange(outcome->result, {});
}

template <class Kind, class Pick, class... Arguments>
auto wait_for_call(const Client& client, const std::stop_token& stop, Pick pick, const Arguments&... arguments) {
  std::optional<std::chrono::milliseconds> timeout;
  [[maybe_unused]] const auto look_at = [&]<class T>(const T& argument) {
    if constexpr (std::is_same_v<T, ComputeOptions>) timeout = argument.timeout;
  };
  (look_at(arguments), ...);
  return pick(wait_on<Kind>(*detail::Connection::of(client).session(stop, timeout), stop, arguments...));
}

template <class Kind, class... Result, class Pick, class... Arguments>
void begin_call(const detail::Handler<Result...>& handler, const Client& client, const Pick& pick,
                const Arguments&... arguments) {
  std::shared_ptr<Kind> call;
  std::shared_ptr<Mailbox> mailbox;
  try {
    auto& connection = detail::Connection::of(client);
    bool must_wait = connection.must_reconnect();
    if constexpr (std::is_same_v<Kind, Computation>) must_wait = must_wait || needs_first_runs(arguments...);
    if (must_wait) {
      return complete_in_background(
          handler, [=](const std::stop_token& stop) { return wait_for_call<Kind>(client, stop, pick, arguments...); });
    }
    const auto main = connection.latest_session();
    call = std::make_shared<Kind>(*main, arguments...);
    mailbox = address(*call, *main).mailbox();
  } catch (...) {
    return handler->complete(std::current_exception(), Result()...);
  }
  handler->on_cancel(canceller(mailbox, call->request));
  call->ended = [=](Call& ended, std::exception_ptr error) {
    if (error) return handler->complete(std::move(error), Result()...);
    handler->complete(nullptr, Result(pick(std::move(static_cast<Kind&>(ended).result)))...);
  };
  detail::Session::begin(*mailbox, call);
}

}  // namespace shoal
