#include "scheduler/futures/task_graph.hpp"

#include <algorithm>
#include <utility>

namespace shoal::tasks {
namespace {

using State = Task::State;

// A consumer takes the place of its producer, so it runs before the later producers, and their values do not pile up.
// Data that the client holds for many tasks gives no such right.
void take_turn(Task& task) {
  std::optional<TaskId> inherited;
  task.depth = 0;
  for (const auto* input : task.inputs) {
    if (!input->stored()) continue;
    task.depth = std::max(task.depth, input->is_anchor ? 1 : input->depth + 1);
    const bool is_only_consumer = input->cited_by == 1 && input->kind().mode != Mode::scatter;
    if (input->turn != 0 && (!input->held || is_only_consumer))
      inherited = std::max(inherited.value_or(0), input->turn);
  }
  task.turn = inherited.value_or(task.id);
}

}  // namespace

Task* TaskGraph::find(TaskId id) {
  const auto found = tasks_.find(id);
  return found != tasks_.end() ? &found->second : nullptr;
}

void TaskGraph::add(ClientId client, std::shared_ptr<const SharedKind> shared, Order order) {
  const auto [entry, is_new] = tasks_.try_emplace(order.task);
  if (!is_new) return;
  auto& task = entry->second;
  task.id = order.task;
  task.client = client;
  task.shared = std::move(shared);
  task.arguments = std::move(order.arguments);
  invariants_.note(task.subject(), "client {} submitted it with {} inputs", client, order.inputs.size());
  enter_border(task);
  for (const auto id : order.inputs) {
    auto* input = find(id);
    if (input == nullptr || input == &task || input->client != client) {
      return fail(task, make_error(Errc::invalid_argument, "an input of {} is no future of this client", task.name()));
    }
    ++input->cited_by;
    task.inputs.push_back(input);
  }
  start(task);
  if (task.kind().mode != Mode::scatter) return;
  task.value = {.bytes = std::exchange(task.arguments, {}), .size_bytes = order.upload_bytes};
  if (order.upload_bytes == 0) finish(task);
}

void TaskGraph::release(Task& task) {
  invariants_.note(task.subject(), "its client released it");
  task.held = false;
  to_review_.push_back(task.id);
}

void TaskGraph::release_all(ClientId client) {
  forget_arrays(first_request_of(client), first_request_of(client + 1));
  for (auto& [id, task] : tasks_) {
    if (task.client == client) release(task);
  }
}

void TaskGraph::start(Task& task) {
  stop_charging(task);
  ++pending_;
  cross(Crossing::Event::needed, task);
  task.state = State::waiting;
  for (auto* input : task.inputs) ++input->needed_by;
  to_examine_.push_back(task.id);
}

// Undoes whatever its state holds on to.
void TaskGraph::stop(Task& task) {
  if (task.pending()) {
    --pending_;
    cross(Crossing::Event::unneeded, task);
  }
  task.is_anchor = false;
  if (task.state == State::ready || task.state == State::assigned) dispatcher_.withdraw(task);
  if (task.state == State::waiting) {
    for (auto* input : task.inputs) {
      --input->needed_by;
      to_review_.push_back(input->id);
    }
  } else if (task.state == State::done) {
    values_.free(task);
    input_undone_ = input_undone_ || task.needed_by > 0;
  }
  task.state = State::dropped;
}

void TaskGraph::finish(Task& task, Result::Status status) {
  stop(task);
  invariants_.note(task.subject(), "it is done");
  task.state = State::done;
  task.deaths = 0;
  task.stored() && (task.kind().mode == Mode::call || task.chunk) ? keep_recipe(task) : forget_recipe(task);
  consider_as_anchor(task);
  for (const auto id : std::exchange(task.waiters, {})) {
    auto* waiter = find(id);
    if (waiter == nullptr || waiter->missing == 0) continue;
    if (--waiter->missing == 0) to_examine_.push_back(id);
  }
  task.kind().mode == Mode::keep ? tell_array(task) : tell_client(task, status);
  if (!task.wanted()) to_review_.push_back(task.id);
}

void TaskGraph::fail(Task& task, std::shared_ptr<const Error> error) {
  stop(task);
  invariants_.note(task.subject(), "it failed: {}", error->what());
  task.state = State::failed;
  task.error = std::move(error);
  forget_recipe(task);
  for (const auto id : std::exchange(task.waiters, {})) to_examine_.push_back(id);
  task.kind().mode == Mode::keep ? tell_array(task) : tell_client(task);
  to_review_.push_back(task.id);
}

void TaskGraph::lose(Task& task, const std::string& why) {
  invariants_.note(task.subject(), "its value is gone: {}", why);
  if (task.kind().mode == Mode::scatter)
    return fail(task, make_error(Errc::data_lost, "scattered data is gone: {}", why));
  if (!task.has_recipe) {
    return fail(task,
                make_error(Errc::data_lost, "the result of {} is gone, and is older than the lineage that is kept: {}",
                           task.name(), why));
  }
  stop(task);
  start(task);
}

void TaskGraph::tell_client(const Task& task, Result::Status status) {
  if (!task.held) return;
  batcher_.to_client(task.client,
                     task.state == State::failed
                         ? Result{task.id, Result::Status::failed, task.error->code(), {task.error->what()}}
                         : Result{.task = task.id, .status = status, .value = locate(task, {}, task.id + task.misses)});
}

void TaskGraph::examine(Task& task) {
  if (task.state != State::waiting) return;
  if (!task.has_recipe) {
    const auto what = task.kind().mode == Mode::scatter
                          ? "scattered data that has been freed"
                          : fmt::format("a result of {} that is older than the lineage that is kept", task.name());
    return fail(task, make_error(Errc::data_lost, "a lost value cannot be made again: it needs {}", what));
  }
  for (const auto* input : task.inputs) {
    if (input->state == State::failed) return fail(task, input->error);
  }
  task.missing = 0;
  for (auto* input : task.inputs) {
    if (input->state == State::done) continue;
    if (input->state == State::dropped) start(*input);
    input->waiters.push_back(task.id);
    ++task.missing;
  }
  if (task.missing > 0) return;
  if (task.kind().mode == Mode::lend) return cross(Crossing::Event::sought, task);
  take_turn(task);
  dispatcher_.add(task);
}

// A task does not list the dependents that have seen it done. Losses are rare enough to look for them.
void TaskGraph::examine_all() {
  const auto undone = [](const Task* input) { return input->state != State::done; };
  for (auto& [id, task] : tasks_) {
    if ((task.state != State::waiting && task.state != State::ready) || std::ranges::none_of(task.inputs, undone))
      continue;
    if (task.state == State::ready) dispatcher_.withdraw(task);
    to_examine_.push_back(id);
  }
}

void TaskGraph::review(Task& task) {
  if (task.wanted()) return;
  if (task.pending() || task.stored()) {
    stop(task);
    if (task.has_recipe && task.is_cited()) keep_recipe(task);
  }
  if (task.is_cited()) return;
  forget_recipe(task);
  tasks_.erase(TaskId(task.id));
}

// Examining comes first, so that nothing is dropped that a recomputation is about to want.
void TaskGraph::settle() {
  const auto next = [this](std::vector<TaskId>& list) {
    auto* task = find(list.back());
    list.pop_back();
    return task;
  };
  std::ranges::reverse(to_examine_);  // the ready queue is quickest to fill in order
  while (true) {
    if (!to_examine_.empty()) {
      if (auto* task = next(to_examine_)) examine(*task);
    } else if (std::exchange(input_undone_, false)) {
      examine_all();
    } else if (!to_review_.empty()) {
      if (auto* task = next(to_review_)) review(*task);
    } else if (!trim_lineage()) {
      return;
    }
  }
}

}  // namespace shoal::tasks
