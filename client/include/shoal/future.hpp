#pragma once

#include <shoal/value.hpp>
#include <shoal/watch.hpp>

#include <iterator>

namespace shoal {

namespace detail {
struct FutureAccess;
}

/// The result of a task, now or later. Copies share it, and any thread may use them. When the last goes, the value is
/// freed, or the task is cancelled unless another still needs it. A future does not keep its client open.
template <class T>
class [[nodiscard]] Future {
 public:
  using value_type = T;

  /// An empty handle. Using it throws.
  Future() noexcept = default;
  Future(const Future&) = default;
  Future(Future&&) noexcept = default;
  Future& operator=(const Future&) & = default;
  Future& operator=(Future&&) & noexcept = default;
  ~Future() = default;

  /// Waits for the value, or throws the task's error. A value of more than 1 KiB is fetched on each call.
  T get() const { return decode(detail::await(detail::watch(ticket_, detail::Goal::values))); }
  /// Cancelling this ends the wait, and not the task.
  template <class Token = boost::asio::deferred_t>
  auto async_get(Token&& token = {}) const {
    return detail::async_await([ticket = ticket_] { return detail::watch(ticket, detail::Goal::values); }, &decode,
                               std::forward<Token>(token));
  }

  /// Whether the task has finished, failed or been cancelled.
  bool ready() const { return wait_for({}); }
  /// Waits at most this long for that.
  bool wait_for(std::chrono::milliseconds timeout) const { return detail::await_end(ticket_, timeout); }

  /// Unless it is ready, it and its dependents fail with Errc::cancelled. A function that has started runs until it
  /// returns, and `this_task().stop_requested()` tells it to.
  void cancel() const { detail::cancel(ticket_); }

  /// Copies are equal, so a future can be a key.
  auto operator<=>(const Future&) const = default;

 private:
  friend struct detail::FutureAccess;

  static T decode(const detail::Outcome& outcome) { return detail::decode_value<T>(outcome.values[0]); }

  detail::Ticket ticket_;
};

namespace detail {

struct FutureAccess {
  template <class T>
  static Future<T> make(Ticket ticket) {
    Future<T> future;
    future.ticket_ = std::move(ticket);
    return future;
  }
  template <class T>
  static const Ticket& ticket(const Future<T>& future) {
    return future.ticket_;
  }
  template <class T>
  static std::vector<Ticket> tickets(const std::vector<Future<T>>& futures) {
    std::vector<Ticket> all;
    all.reserve(futures.size());
    for (const auto& future : futures) all.push_back(future.ticket_);
    return all;
  }
};

template <class T>
void write_input(ValueWriter& out, const Future<T>& future) {
  out.inputs.push_back({out.bytes.size(), FutureAccess::ticket(future), false});
  if constexpr (std::is_void_v<T>) detail::write_value(out, std::tuple());  // every item of a vector takes a byte
}

// A function whose parameter has a Future in it finds that future ready.
template <class T>
void read_input(ValueReader& in, Future<T>& future) {
  if constexpr (std::is_void_v<T>) {
    std::tuple<> filler;
    detail::read_value(in, filler);
    future = FutureAccess::make<T>(ready_ticket({}));
  } else {
    T value{};
    detail::read_value(in, value);
    future = FutureAccess::make<T>(ready_ticket(detail::encode_value(value)));
  }
}

class TaskCalls;

}  // namespace detail

/// Gives each of its futures once, in the order in which they become ready, and then lets go of it. It is an input
/// range. Copies share their place.
template <class T>
class [[nodiscard]] AsCompleted {
 public:
  class Iterator {
   public:
    using value_type = Future<T>;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(AsCompleted futures) : futures_(std::move(futures)), current_(futures_.next()) {}

    const Future<T>& operator*() const { return *current_; }
    const Future<T>* operator->() const { return &*current_; }
    Iterator& operator++() {
      current_.reset();
      current_ = futures_.next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !current_; }

   private:
    AsCompleted futures_;
    std::optional<Future<T>> current_;
  };

  /// An empty handle. Using it throws.
  AsCompleted() noexcept = default;

  /// Waits for the next. Empty after the last.
  std::optional<Future<T>> next() const { return decode(detail::await(watch_)); }
  /// One that is cancelled skips no future.
  template <class Token = boost::asio::deferred_t>
  auto async_next(Token&& token = {}) const {
    return detail::async_await([watch = watch_] { return watch; }, &decode, std::forward<Token>(token));
  }

  Iterator begin() const { return Iterator(*this); }
  std::default_sentinel_t end() const { return {}; }

 private:
  friend class detail::TaskCalls;

  explicit AsCompleted(std::shared_ptr<detail::Watch> watch) : watch_(std::move(watch)) {}

  static std::optional<Future<T>> decode(const detail::Outcome& outcome) {
    if (outcome.futures.empty()) return {};
    return detail::FutureAccess::make<T>(outcome.futures[0]);
  }

  std::shared_ptr<detail::Watch> watch_;
};

}  // namespace shoal
