#include "scheduler/futures/task_values.hpp"

#include <algorithm>

namespace shoal::tasks {
namespace {

constexpr int copies_in_flight = 16;

}  // namespace

Task* StoredValues::find(AttemptId value) const {
  const auto found = tasks_.find(value);
  return found != tasks_.end() ? found->second : nullptr;
}

void StoredValues::add(Task& task, Value value, WorkerLoad& holder) {
  task.value = std::move(value);
  tasks_[task.value.stored_as] = &task;
  add_holder(task, holder);
}

void StoredValues::add_holder(Task& task, WorkerLoad& holder) {
  if (task.heir == holder.id) task.heir.reset();
  if (!holder.stored.emplace(task.value.stored_as, &task).second) return;
  holder.stored_bytes += task.value.size_bytes;
  task.holders.push_back(holder.id);
}

void StoredValues::remove_holder(Task& task, WorkerLoad& holder) {
  holder.stored.erase(task.value.stored_as);
  holder.stored_bytes -= task.value.size_bytes;
  std::erase(task.holders, holder.id);
  batcher_.to_worker(holder.id).frees.push_back(task.value.stored_as);
}

void StoredValues::free(Task& task) {
  while (!task.holders.empty()) remove_holder(task, loads_.at(task.holders.back()));
  tasks_.erase(task.value.stored_as);
  task.value = {};
  task.heir.reset();
}

void StoredValues::send_copy(Task& task, WorkerId from, WorkerId to) {
  task.heir = to;
  auto copy = task.value;
  copy.holder = from;
  batcher_.to_worker(to).copies.push_back(std::move(copy));
}

bool StoredValues::copy_elsewhere(Task& task) {
  const auto holder = task.holders.front();
  auto others = members_.staying();
  std::erase(others, holder);
  if (others.empty()) return false;
  const auto host_of = [this](WorkerId worker) -> auto& { return members_.workers().at(worker).info.host; };
  send_copy(task, holder, std::ranges::min(others, {}, [&](WorkerId other) {
              return std::pair(host_of(other) == host_of(holder), loads_.at(other).stored_bytes);
            }));
  return true;
}

void StoredValues::hand_over(WorkerLoad& leaver) {
  const auto stays = [this](WorkerId worker) { return members_.stays(worker); };
  std::map<WorkerId, std::uint64_t> burden;
  for (const auto& [id, load] : loads_) {
    if (stays(id)) burden[id] = load.stored_bytes;
  }
  if (burden.empty()) return;

  int copying = 0;
  for (auto next = leaver.stored.begin(); next != leaver.stored.end() && copying < copies_in_flight;) {
    auto& task = *(next++)->second;
    if (std::ranges::any_of(task.holders, stays)) {
      remove_holder(task, leaver);
      continue;
    }
    ++copying;
    if (!task.heir || !stays(*task.heir)) {
      send_copy(task, leaver.id,
                std::ranges::min_element(burden, {}, [](const auto& entry) { return entry.second; })->first);
    }
    burden[*task.heir] += task.value.size_bytes;
  }
}

Value locate(const Task& task, std::optional<WorkerId> reader, std::uint64_t turn) {
  auto value = task.value;
  if (!task.stored()) return value;
  const bool has_it = reader && std::ranges::count(task.holders, *reader) > 0;
  value.holder = has_it ? *reader : task.holders[turn % task.holders.size()];
  return value;
}

}  // namespace shoal::tasks
