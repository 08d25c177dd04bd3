// How the templates of futures reach the library, which handles only encoded values.
#pragma once

#include <shoal/async.hpp>

#include <chrono>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace shoal::detail {

class Connection;
struct FutureState;
struct Watch;

// A Future without its type.
using Ticket = std::shared_ptr<FutureState>;

// What a Watch waits for.
enum class Goal {
  values,     // all of them, or the first error
  successes,  // the same, but the values stay where they are
  ends,       // all of them, failed or not
  each,       // one more end for each wait
};

struct Outcome {
  std::vector<Ticket> futures{};
  std::vector<std::string_view> values{};  // into `futures` and `fetched`
  std::vector<std::string> workers{};      // of a run; empty for one that had left
  std::vector<std::shared_ptr<const std::string>> fetched{};
};

// Throws for an empty future, or one that is not this client's.
std::shared_ptr<Watch> watch(const std::shared_ptr<Connection>& client, std::vector<Ticket> futures, Goal goal,
                             bool shows_progress);
std::shared_ptr<Watch> watch(const Ticket& future, Goal goal);

Outcome await(const std::shared_ptr<Watch>& watch);
void begin_await(const Handler<Outcome>& handler, const std::shared_ptr<Watch>& watch);
// Calls `start` at once, unless `client` must first reconnect. It is null if `start` needs no connection.
void begin_await(const Handler<Outcome>& handler, const std::shared_ptr<Connection>& client,
                 const std::function<std::shared_ptr<Watch>()>& start);
bool await_end(const Ticket& future, std::chrono::milliseconds patience);
void cancel(const Ticket& future);
// Of no client.
Ticket ready_ticket(std::string encoded);

template <class Start, class Decode, class... Result>
class Decoding final : public Completion<Outcome> {
 public:
  Decoding(Handler<Result...> handler, Decode decode) : handler_(std::move(handler)), decode_(std::move(decode)) {}

  static void begin(const Handler<Result...>& handler, const std::shared_ptr<Connection>& client, const Start& start,
                    const Decode& decode) {
    begin_await(std::make_shared<Decoding>(handler, decode), client, start);
  }

  void on_cancel(std::function<void()> cancel) override { handler_->on_cancel(std::move(cancel)); }

  void complete(std::exception_ptr error, [[maybe_unused]] Outcome outcome) override {
    std::tuple<Result...> result;
    try {
      if constexpr (sizeof...(Result) > 0) {
        if (!error) std::get<0>(result) = decode_(outcome);
      }
    } catch (...) {
      error = std::current_exception();
    }
    outcome = {};  // so that the handler sees its futures released
    std::apply([&](Result&... values) { handler_->complete(std::move(error), std::move(values)...); }, result);
  }

 private:
  Handler<Result...> handler_;
  Decode decode_;
};

// The async form of decode(await(start())).
template <class Start, class Decode, class Token>
auto async_await(Start start, Decode decode, Token&& token, const std::shared_ptr<Connection>& client = {}) {
  using Result = std::invoke_result_t<Decode, const Outcome&>;
  if constexpr (std::is_void_v<Result>) {
    return initiate<>(&Decoding<Start, Decode>::begin, std::forward<Token>(token), client, std::move(start),
                      std::move(decode));
  } else {
    return initiate<Result>(&Decoding<Start, Decode, Result>::begin, std::forward<Token>(token), client,
                            std::move(start), std::move(decode));
  }
}

}  // namespace shoal::detail
