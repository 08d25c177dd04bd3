#pragma once

#include <shoal/task_arguments.hpp>
#include <shoal/task_options.hpp>

#include <filesystem>
#include <map>
#include <ranges>

namespace shoal::detail {

template <class R>
using FutureOf = Future<std::remove_cvref_t<R>>;
template <class R>
using ByWorker = std::conditional_t<std::is_void_v<R>, void, std::map<std::string, std::remove_cvref_t<R>>>;
template <class T>
using Gathered = std::conditional_t<std::is_void_v<T>, void, std::vector<T>>;

/// The calls of a `Client` that run the user's functions, which SHOAL_FUNCTION has marked.
class TaskCalls {
 public:
  /// Runs the function on a worker, and does not wait. An argument is a value. A Future may stand for it or for
  /// any part of it, and an Array for a HostArray or a DeviceArray.
  template <class R, class... P, class... A>
  FutureOf<R> submit(const TaskOptions& options, R (*function)(P...), const A&... arguments) const {
    auto task = task_arguments<P...>(arguments...);
    LentArrays arrays;
    return FutureAccess::make<std::remove_cvref_t<R>>(
        submit_tasks(options, address_of(function), {&task, 1}, arrays)[0]);
  }
  template <class R, class... P, class... A>
  FutureOf<R> submit(R (*function)(P...), const A&... arguments) const {
    return submit({}, function, arguments...);
  }

  /// Submits a task for each position in the ranges, which give one argument each and must be equally long.
  template <class R, class... P, class... Ranges>
  [[nodiscard]] std::vector<FutureOf<R>> map(const TaskOptions& options, R (*function)(P...),
                                             const Ranges&... ranges) const {
    std::vector<FutureOf<R>> futures;
    constexpr bool all_ranges = sizeof...(Ranges) > 0 && (std::ranges::forward_range<const Ranges> && ...);
    static_assert(all_ranges, "map takes a range for each parameter; std::vector(n, x) repeats a value or a Future");
    if constexpr (all_ranges) {
      const auto count = common_length({std::ranges::distance(ranges)...});
      futures.reserve(count);
      std::tuple places(std::ranges::begin(ranges)...);
      const auto next = [](auto&... place) {
        auto task = task_arguments<P...>(*place...);
        (++place, ...);
        return task;
      };
      LentArrays arrays;
      // In batches, so that the first tasks run while the rest are encoded.
      for (std::vector<ValueWriter> batch; futures.size() < count; batch.clear()) {
        while (batch.size() < 512 && futures.size() + batch.size() < count) batch.push_back(std::apply(next, places));
        for (auto& ticket : submit_tasks(options, address_of(function), batch, arrays)) {
          futures.push_back(FutureAccess::make<std::remove_cvref_t<R>>(std::move(ticket)));
        }
      }
    }
    return futures;
  }
  template <class R, class... P, class... Ranges>
  [[nodiscard]] std::vector<FutureOf<R>> map(R (*function)(P...), const Ranges&... ranges) const {
    return map({}, function, ranges...);
  }

  /// The values in order, or nothing for void. Throws as soon as one of them has failed.
  template <class T>
  Gathered<T> gather(const std::vector<Future<T>>& futures, const GatherOptions& options = {}) const {
    return in_order<T>(await(watching(futures, Goal::values, options)()));
  }
  template <class T, class Token = boost::asio::deferred_t>
  auto async_gather(const std::vector<Future<T>>& futures, const GatherOptions& options = {},
                    Token&& token = {}) const {
    return async_await(watching(futures, Goal::values, options), &in_order<T>, std::forward<Token>(token));
  }
  template <class T, TokenBeside<GatherOptions> Token>
  auto async_gather(const std::vector<Future<T>>& futures, Token&& token) const {
    return async_gather(futures, {}, std::forward<Token>(token));
  }

  /// Returns when all are ready. It fetches no value, and does not throw for a task that has failed.
  template <class T>
  void wait(const std::vector<Future<T>>& futures, const GatherOptions& options = {}) const {
    await(watching(futures, Goal::ends, options)());
  }
  template <class T, class Token = boost::asio::deferred_t>
  auto async_wait(const std::vector<Future<T>>& futures, const GatherOptions& options = {}, Token&& token = {}) const {
    return async_await(watching(futures, Goal::ends, options), &in_order<void>, std::forward<Token>(token));
  }
  template <class T, TokenBeside<GatherOptions> Token>
  auto async_wait(const std::vector<Future<T>>& futures, Token&& token) const {
    return async_wait(futures, {}, std::forward<Token>(token));
  }

  /// Starts to compute the array, and returns a future for each of its chunks, in row-major order. They stay on their
  /// workers. T may also be DeviceArray.
  template <ArrayValue T = HostArray>
  [[nodiscard]] std::vector<Future<T>> to_futures(const Array& array) const {
    std::vector<Future<T>> futures;
    for (auto& ticket : chunk_tickets(array)) futures.push_back(FutureAccess::make<T>(std::move(ticket)));
    return futures;
  }

  template <class T>
  AsCompleted<T> as_completed(const std::vector<Future<T>>& futures) const {
    return AsCompleted<T>(watching(futures, Goal::each, {})());
  }

  /// Sends one value to the cluster, for many tasks to use, and returns when it is there. If every worker that holds it
  /// is lost, it and its dependents fail with Errc::data_lost.
  template <class T>
  Future<T> scatter(const T& value, const ScatterOptions& options = {}) const {
    return first<T>(await(
        start_scatter(connection(), std::make_shared<const std::string>(encode_value(value)), ArrayValue<T>, options)));
  }
  template <class T, class Token = boost::asio::deferred_t>
  auto async_scatter(const T& value, const ScatterOptions& options = {}, Token&& token = {}) const {
    auto start = [client = connection(), bytes = std::make_shared<const std::string>(encode_value(value)), options] {
      return start_scatter(client, bytes, ArrayValue<T>, options);
    };
    return async_await(std::move(start), &first<T>, std::forward<Token>(token), connection());
  }
  template <class T, TokenBeside<ScatterOptions> Token>
  auto async_scatter(const T& value, Token&& token) const {
    return async_scatter(value, {}, std::forward<Token>(token));
  }

  /// Runs the function once on every worker, ahead of any tasks. Returns its results by worker name, or nothing for
  /// void.
  template <class R, class... P, class... A>
  ByWorker<R> run(R (*function)(P...), const A&... arguments) const {
    return by_worker<R>(await(start_run(connection(), address_of(function), task_arguments<P...>(arguments...))));
  }
  /// A token may follow the function's arguments.
  template <class R, class... P, class... A>
  auto async_run(R (*function)(P...), A&&... given) const {
    if constexpr (sizeof...(A) <= sizeof...(P)) {
      return async_run_with(function, std::forward_as_tuple(given..., boost::asio::deferred),
                            std::index_sequence_for<A...>());
    } else {
      return async_run_with(function, std::forward_as_tuple(std::forward<A>(given)...),
                            std::make_index_sequence<sizeof...(A) - 1>());
    }
  }

  /// Has every worker load a library of functions, and those that join later too. They must see it at this path.
  void load_plugin(const std::filesystem::path& library) const { await(start_load(connection(), library)); }
  template <class Token = boost::asio::deferred_t>
  auto async_load_plugin(const std::filesystem::path& library, Token&& token = {}) const {
    return async_await([client = connection(), library] { return start_load(client, library); }, &in_order<void>,
                       std::forward<Token>(token), connection());
  }

 protected:
  // It is only ever part of a Client.
  TaskCalls() = default;
  TaskCalls(const TaskCalls&) = default;
  TaskCalls& operator=(const TaskCalls&) = default;

 private:
  // The futures of the arrays among one call's arguments, by their expressions, so that each is computed once.
  using LentArrays = std::map<std::shared_ptr<const void>, std::vector<Ticket>>;

  // Null if the client is an empty handle, for which the others throw.
  std::shared_ptr<Connection> connection() const;
  std::vector<Ticket> submit_tasks(const TaskOptions& options, FunctionAddress function, std::span<ValueWriter> tasks,
                                   LentArrays& arrays) const;
  std::vector<Ticket> chunk_tickets(const Array& array) const;
  static std::size_t common_length(std::initializer_list<std::ptrdiff_t> lengths);
  static std::shared_ptr<Watch> start_scatter(const std::shared_ptr<Connection>& client,
                                              std::shared_ptr<const std::string> value, bool is_array,
                                              const ScatterOptions& options);
  static std::shared_ptr<Watch> start_run(const std::shared_ptr<Connection>& client, FunctionAddress function,
                                          const ValueWriter& arguments);
  static std::shared_ptr<Watch> start_load(const std::shared_ptr<Connection>& client,
                                           const std::filesystem::path& library);

  template <class T>
  auto watching(const std::vector<Future<T>>& futures, Goal goal, const GatherOptions& options) const {
    return [client = connection(), tickets = FutureAccess::tickets(futures), goal, options] {
      return watch(client, tickets, goal, options.progress);
    };
  }

  template <class R, class... P, class Given, std::size_t... index>
  auto async_run_with(R (*function)(P...), Given given, std::index_sequence<index...> /*arguments*/) const {
    auto start = [client = connection(), function, arguments = task_arguments<P...>(std::get<index>(given)...)] {
      return start_run(client, address_of(function), arguments);
    };
    return async_await(std::move(start), &by_worker<R>, std::get<sizeof...(index)>(std::move(given)), connection());
  }

  template <class T>
  static Future<T> first(const Outcome& outcome) {
    return FutureAccess::make<T>(outcome.futures[0]);
  }
  template <class T>
  static Gathered<T> in_order([[maybe_unused]] const Outcome& outcome) {
    if constexpr (!std::is_void_v<T>) {
      std::vector<T> values;
      values.reserve(outcome.values.size());
      for (const auto bytes : outcome.values) values.push_back(decode_value<T>(bytes));
      return values;
    }
  }
  template <class R>
  static ByWorker<R> by_worker([[maybe_unused]] const Outcome& outcome) {
    if constexpr (!std::is_void_v<R>) {
      ByWorker<R> values;
      for (std::size_t i = 0; i < outcome.workers.size(); ++i) {
        if (!outcome.workers[i].empty())
          values.emplace(outcome.workers[i], decode_value<std::remove_cvref_t<R>>(outcome.values[i]));
      }
      return values;
    }
  }
};

}  // namespace shoal::detail
