// The bound on the recipes that a TaskGraph keeps.
#include "scheduler/futures/task_graph.hpp"

#include <utility>

namespace shoal::tasks {
namespace {

constexpr std::size_t record_bytes = 1024;

}  // namespace

void TaskGraph::keep_recipe(const Task& task) {
  auto charge = record_bytes + task.arguments.size();
  // An input without a recipe has no charge of its own, but this keeps its record and any small value.
  for (const auto* input : task.inputs) charge += input->has_recipe ? 0 : record_bytes + input->value.bytes.size();
  auto& lineage = lineages_[task.client];
  if (lineage.charges.emplace(task.id, charge).second) lineage.bytes += charge;
}

void TaskGraph::stop_charging(const Task& task) {
  const auto found = lineages_.find(task.client);
  if (found == lineages_.end()) return;
  if (const auto charge = found->second.charges.extract(task.id)) found->second.bytes -= charge.mapped();
  if (found->second.charges.empty()) lineages_.erase(found);
}

void TaskGraph::forget_recipe(Task& task) {
  if (!std::exchange(task.has_recipe, false)) return;
  stop_charging(task);
  cross(Crossing::Event::uncited, task);
  std::string().swap(task.arguments);
  for (auto* input : std::exchange(task.inputs, {})) {
    --input->cited_by;
    to_review_.push_back(input->id);
  }
}

// The lineage of a long chain starts again from a value that is safe.
void TaskGraph::consider_as_anchor(Task& task) {
  if (!makes_anchors_ || task.depth < least_anchor_depth || !task.has_recipe || task.kind().mode != Mode::call) return;
  if (lineages_.at(task.client).bytes > lineage_limit_bytes_ / 16 * 15) task.is_anchor = values_.copy_elsewhere(task);
}

void TaskGraph::copied(Task& task) {
  if (task.is_anchor && task.holders.size() > 1) forget_recipe(task);
}

void TaskGraph::copy_anchors() {
  for (auto& [id, task] : tasks_) {
    if (task.is_anchor && task.holders.size() == 1) values_.copy_elsewhere(task);
  }
}

bool TaskGraph::trim_lineage() {
  for (const auto& [client, lineage] : lineages_) {
    if (lineage.bytes <= lineage_limit_bytes_) continue;
    forget_recipe(tasks_.at(lineage.charges.begin()->first));
    return true;
  }
  return false;
}

}  // namespace shoal::tasks
