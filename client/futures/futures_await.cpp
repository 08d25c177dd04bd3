#include "client/connection.hpp"
#include "client/futures/futures.hpp"
#include "comm/background.hpp"
#include "core/os/awaited.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace shoal::detail {
namespace {

using Clock = std::chrono::steady_clock;

// The handler of a caller that blocks.
class Blocked final : public Completion<Outcome> {
 public:
  void on_cancel(std::function<void()> cancel) override { cancel_ = std::move(cancel); }

  void complete(std::exception_ptr error, Outcome outcome) override {
    error_ = std::move(error);
    outcome_ = std::move(outcome);
    end_.set();
  }

  // False, and the wait is cancelled, if the deadline passes.
  bool wait(std::optional<Clock::time_point> deadline = {}) {
    if (end_.wait(cancel_, deadline)) return true;
    cancel_();
    return false;
  }

  void cancel() const { cancel_(); }

  Outcome take() {
    if (error_) std::rethrow_exception(std::exchange(error_, {}));
    return std::move(outcome_);
  }

 private:
  std::function<void()> cancel_ = [] {};
  Awaited end_;
  std::exception_ptr error_;
  Outcome outcome_;
};

void wait_on(const Handler<Outcome>& handler, const std::shared_ptr<Watch>& watch) {
  handler->on_cancel([weak_watch = std::weak_ptr(watch), weak_handler = std::weak_ptr(handler)] {
    const auto alive = weak_watch.lock();
    if (alive && !is_inherited(alive)) alive->owner->stop_waiting(*alive, weak_handler.lock());
  });
  watch->owner->wait(watch, handler);
}

// Stands between a caller and the watches of a call that starts again when a value is lost.
class Restarting final : public Completion<Outcome>, public std::enable_shared_from_this<Restarting> {
 public:
  explicit Restarting(Handler<Outcome> caller) : caller_(std::move(caller)) {}

  void begin(const std::shared_ptr<Watch>& watch) {
    start_again_ = watch->start_again;
    wait_on(shared_from_this(), watch);
    if (is_cancelled_) cancel();
  }

  void cancel() {
    is_cancelled_ = true;
    std::unique_lock lock(mutex_);
    const auto stop_waiting = cancel_;
    lock.unlock();
    stop_waiting();
  }

  void on_cancel(std::function<void()> cancel) override {
    const std::scoped_lock lock(mutex_);
    cancel_ = std::move(cancel);
  }

  void complete(std::exception_ptr error, Outcome outcome) override {
    try {
      if (start_again_ && is_loss(error)) return begin(start_again_());
    } catch (...) {
      error = std::current_exception();
    }
    std::exchange(caller_, {})->complete(std::move(error), std::move(outcome));
  }

 private:
  static bool is_loss(const std::exception_ptr& failure) try {
    if (failure) std::rethrow_exception(failure);
    return false;
  } catch (const Error& error) {
    return error.code() == Errc::data_lost;
  }

  Handler<Outcome> caller_;
  std::function<std::shared_ptr<Watch>()> start_again_;
  std::atomic<bool> is_cancelled_ = false;
  std::mutex mutex_;
  std::function<void()> cancel_ = [] {};
};

}  // namespace

const std::shared_ptr<Futures>& owner_of(const Ticket& future) {
  if (!future) fail(Errc::invalid_argument, "this Future is an empty handle");
  if (is_inherited(future)) refuse_inherited("Future");
  return future->owner;
}

Ticket ready_ticket(std::string encoded) {
  static const auto nobody = std::make_shared<Futures>();
  auto future = make_process_bound<FutureState>(nobody);
  future->ended_as = 1;
  future->value.bytes = std::move(encoded);
  return future;
}

std::shared_ptr<Watch> watch(const std::shared_ptr<Futures>& owner, std::vector<Ticket> futures, Goal goal) {
  for (const auto& future : futures) owner->require_own(future);
  auto made = make_process_bound<Watch>(owner, goal);
  made->outcome.futures = std::move(futures);
  owner->listen(*made);
  return made;
}

std::shared_ptr<Watch> watch(const std::shared_ptr<Connection>& client, std::vector<Ticket> futures, Goal goal,
                             bool shows_progress) {
  auto made = watch(Connection::of(client).latest_session()->futures(), std::move(futures), goal);
  if (shows_progress) made->owner->show_progress(*made);
  return made;
}

std::shared_ptr<Watch> watch(const Ticket& future, Goal goal) { return watch(owner_of(future), {future}, goal); }

void begin_await(const Handler<Outcome>& handler, const std::shared_ptr<Watch>& watch) {
  try {
    if (!watch) fail(Errc::invalid_argument, "this AsCompleted is an empty handle");
    if (is_inherited(watch)) refuse_inherited("AsCompleted");
  } catch (const Error&) {
    return handler->complete(std::current_exception(), {});
  }
  if (!watch->start_again) return wait_on(handler, watch);
  const auto restarting = std::make_shared<Restarting>(handler);
  handler->on_cancel([weak = std::weak_ptr(restarting)] {
    if (const auto alive = weak.lock()) alive->cancel();
  });
  restarting->begin(watch);
}

void begin_await(const Handler<Outcome>& handler, const std::shared_ptr<Connection>& client,
                 const std::function<std::shared_ptr<Watch>()>& start) {
  std::shared_ptr<Watch> started;
  try {
    if (client && Connection::of(client).must_reconnect()) {
      return complete_in_background(handler, [=](const std::stop_token& stop) {
        client->session(stop);
        const auto blocked = std::make_shared<Blocked>();
        const auto late = start();
        begin_await(blocked, late);
        const std::stop_callback on_stop(stop, [&] { blocked->cancel(); });
        blocked->wait();
        return blocked->take();
      });
    }
    started = start();
  } catch (...) {
    return handler->complete(std::current_exception(), {});
  }
  begin_await(handler, started);
}

Outcome await(const std::shared_ptr<Watch>& watch) {
  const auto blocked = std::make_shared<Blocked>();
  begin_await(blocked, watch);
  blocked->wait();
  return blocked->take();
}

bool await_end(const Ticket& future, std::chrono::milliseconds patience) {
  if (!owner_of(future)->pending(*future)) return true;
  if (patience.count() <= 0) return false;
  const auto blocked = std::make_shared<Blocked>();
  begin_await(blocked, watch(future, Goal::ends));
  // Anything longer would overflow the clock's nanoseconds.
  return blocked->wait(Clock::now() + std::min<std::chrono::milliseconds>(patience, std::chrono::years(100)));
}

void cancel(const Ticket& future) { owner_of(future)->cancel(*future); }

}  // namespace shoal::detail
