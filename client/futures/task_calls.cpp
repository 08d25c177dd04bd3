#include "array/lower/expression.hpp"
#include "client/connection.hpp"
#include "client/futures/array_futures.hpp"
#include "comm/protocol/task_arguments.hpp"
#include "core/base/byte_size.hpp"
#include "functions/registry.hpp"
#include "functions/value_piece.hpp"

#include <shoal/client.hpp>

#include <fmt/ranges.h>

#include <algorithm>

namespace shoal::detail {
namespace {

using tasks::Kind;
using tasks::Mode;

constexpr int broadcast_tries = 16;

Ticket submit_one(Futures& client, const Kind& kind, PackedTask arguments = {}, Upload upload = {}) {
  return client.submit(kind, {&arguments, 1}, std::move(upload))[0];
}

void submit_to_each(Futures& client, const std::vector<std::string>& workers, Kind kind, const PackedTask& arguments,
                    std::vector<Ticket>& tickets) {
  for (const auto& worker : workers) {
    kind.workers = {worker};
    tickets.push_back(submit_one(client, kind, arguments));
  }
}

// The other workers copy the value from the first. If that one is lost before any has, the value is sent again.
std::shared_ptr<Watch> broadcast(const std::shared_ptr<Futures>& futures, const Kind& kind, const std::string& head,
                                 const Upload& upload, int tries_left) {
  std::vector tickets{submit_one(*futures, kind, {head}, upload)};
  submit_to_each(*futures, kind.workers.empty() ? futures->worker_names() : kind.workers, {Mode::hold},
                 {.inputs = tickets}, tickets);
  auto made = watch(futures, std::move(tickets), Goal::successes);
  if (tries_left > 1) made->start_again = std::bind_front(broadcast, futures, kind, head, upload, tries_left - 1);
  return made;
}

PackedTask pack(Session& session, ValueWriter arguments,
                std::map<std::shared_ptr<const void>, std::vector<Ticket>>& arrays) {
  PackedTask task;
  std::vector<std::size_t> gaps;
  for (const auto& [offset, source, is_array] : arguments.inputs) {
    if (is_array) {
      const auto [lent, is_new] = arrays.try_emplace(source);
      if (is_new) lent->second = element_futures(session, array_of(std::static_pointer_cast<const Expression>(source)));
      task.inputs.insert(task.inputs.end(), lent->second.begin(), lent->second.end());
    } else {
      task.inputs.push_back(std::const_pointer_cast<FutureState>(std::static_pointer_cast<const FutureState>(source)));
    }
    gaps.resize(task.inputs.size(), offset);
  }
  task.arguments = tasks::pack_arguments(std::move(arguments.bytes), gaps);
  return task;
}

}  // namespace

std::shared_ptr<Connection> TaskCalls::connection() const { return static_cast<const Client&>(*this).connection_; }

std::vector<Ticket> TaskCalls::submit_tasks(const TaskOptions& options, FunctionAddress function,
                                            std::span<ValueWriter> tasks, LentArrays& arrays) const {
  if (options.retries < 0) fail(Errc::invalid_argument, "retries cannot be negative, as {} is", options.retries);
  const auto session = Connection::of(connection()).session();
  const Kind kind{Mode::call, describe_function(function), options.workers, options.priority, options.retries};
  std::vector<PackedTask> packed;
  packed.reserve(tasks.size());
  for (auto& task : tasks) packed.push_back(pack(*session, std::move(task), arrays));
  return session->futures()->submit(kind, packed);
}

std::vector<Ticket> TaskCalls::chunk_tickets(const Array& array) const {
  return chunk_futures(*Connection::of(connection()).session(), array);
}

std::size_t TaskCalls::common_length(std::initializer_list<std::ptrdiff_t> lengths) {
  if (std::ranges::min(lengths) != std::ranges::max(lengths)) {
    fail(Errc::invalid_argument, "map needs ranges of one length, not {}", fmt::join(lengths, " and "));
  }
  return *lengths.begin();
}

std::shared_ptr<Watch> TaskCalls::start_scatter(const std::shared_ptr<Connection>& client, SharedBytes value,
                                                bool is_array, const ScatterOptions& options) {
  const auto session = Connection::of(client).session();
  auto& futures = *session->futures();
  if (!is_array && value->size() > tasks::max_value_bytes) {
    fail(Errc::invalid_argument, "cannot scatter {}: the limit for a value that is not one array is {}",
         format_bytes(std::ssize(*value)), format_bytes(tasks::max_value_bytes));
  }
  const auto present = futures.worker_names();
  for (const auto& name : options.workers) {
    if (std::ranges::count(present, name) == 0)
      fail(Errc::unavailable, "cannot scatter to {:?}: the cluster has no such worker", name);
  }
  const Kind kind{.mode = Mode::scatter, .workers = options.workers};
  // The scheduler keeps a small value, and sends it with each task that needs it.
  if (value->size() <= tasks::max_inline_bytes) return watch(submit_one(futures, kind, {*value}), Goal::successes);

  ValueReader in(*value);
  auto head = is_array ? ArrayHead::read(in).encoded() : "";
  Upload upload{std::move(value), head.size()};
  if (options.broadcast) return broadcast(session->futures(), kind, head, upload, broadcast_tries);
  return watch(submit_one(futures, kind, {std::move(head)}, std::move(upload)), Goal::successes);
}

std::shared_ptr<Watch> TaskCalls::start_run(const std::shared_ptr<Connection>& client, FunctionAddress function,
                                            const ValueWriter& arguments) {
  const auto session = Connection::of(client).session();
  auto& futures = *session->futures();
  const Kind kind{Mode::run, describe_function(function)};
  LentArrays arrays;
  auto made = make_process_bound<Watch>(session->futures(), Goal::values);
  auto& outcome = made->outcome;
  outcome.workers = futures.worker_names();
  submit_to_each(futures, outcome.workers, kind, pack(*session, arguments, arrays), outcome.futures);
  futures.listen(*made);
  return made;
}

std::shared_ptr<Watch> TaskCalls::start_load(const std::shared_ptr<Connection>& client,
                                             const std::filesystem::path& library) {
  const auto session = Connection::of(client).session();
  auto& futures = *session->futures();
  if (library.empty()) fail(Errc::invalid_argument, "load_plugin needs the path of a library");
  const Kind kind{Mode::load, {.library = std::filesystem::absolute(library)}};
  // One load goes to any worker, so that the library is tried even if all that are known now have left.
  std::vector tickets{submit_one(futures, kind)};
  submit_to_each(futures, futures.worker_names(), kind, {.inputs = tickets}, tickets);
  return watch(session->futures(), std::move(tickets), Goal::successes);
}

}  // namespace shoal::detail
