// Runs a Call for a blocking caller or for a completion handler. `pick` makes the caller's result from the call's.
#pragma once

#include "client/session.hpp"
#include "core/system.hpp"

#include <shoal/client.hpp>

#include <utility>

namespace shoal {

template <class Kind, class Pick, class... Arguments>
auto wait_for_call(const Client& client, Pick pick, const Arguments&... arguments) {
  struct Outcome {
    std::atomic_flag ready;
    std::exception_ptr error;
    typename Kind::Result result;
  };
  auto& session = detail::Session::of(client);
  const auto outcome = std::make_shared<Outcome>();
  const auto call = std::make_shared<Kind>(session, arguments...);
  call->request = session.next_request();
  call->ended = [outcome](Call& ended, std::exception_ptr error) {
    outcome->error = std::move(error);
    outcome->result = std::move(static_cast<Kind&>(ended).result);
    outcome->ready.test_and_set();
    outcome->ready.notify_one();
  };
  session.begin(call);

  const auto sleep_at = std::chrono::steady_clock::now() + spin_time();
  while (!outcome->ready.test() && std::chrono::steady_clock::now() < sleep_at) std::this_thread::yield();
  outcome->ready.wait(false);
  if (outcome->error) std::rethrow_exception(std::exchange(outcome->error, {}));
  return pick(std::exchange(outcome->result, {}));
}

template <class Kind, class... Result, class Pick, class... Arguments>
void begin_call(const detail::Handler<Result...>& handler, const Client& client, [[maybe_unused]] Pick pick, const Arguments&... arguments) {
  std::shared_ptr<Kind> call;
  try {
    call = std::make_shared<Kind>(detail::Session::of(client), arguments...);
  } catch (...) {
    return handler->complete(std::current_exception(), Result()...);
  }
  auto& session = detail::Session::of(client);
  call->request = session.next_request();
  handler->on_cancel([mailbox = session.mailbox(), request = call->request] {
    mailbox->post(
        [request](detail::Session& open) { open.fail(request, {Errc::cancelled, "the call was cancelled"}); });
  });
  call->ended = [=](Call& ended, std::exception_ptr error) {
    if (error) return handler->complete(std::move(error), Result()...);
    handler->complete(nullptr, Result(pick(std::move(static_cast<Kind&>(ended).result)))...);
  };
  session.begin(call);
}

}  // namespace shoal
