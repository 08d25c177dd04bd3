#include "tests/simulation/workload.hpp"

#include "worker/memory/extent_pool.hpp"

#include <algorithm>

namespace shoal::simulation {
namespace {

class Builder {
 public:
  Builder() { workload_.graph.kernels = kernels(); }

  NodeId size() const { return static_cast<NodeId>(values_.size()); }

  void add_stored(const Persisted& persisted) {
    auto& stored = workload_.graph.stored;
    stored.push_back(persisted.chunk);
    add({.source = Source::stored, .item = static_cast<std::uint32_t>(stored.size() - 1)}, persisted.value);
    sources_[size() - 1] = &persisted;
  }

  void add_upload(const Value& value) {
    workload_.uploads.push_back(value);
    add({.source = Source::upload, .item = static_cast<std::uint32_t>(workload_.uploads.size() - 1)}, value);
  }

  void add_task(const Task& task, TaskKind kind, std::span<const NodeId> inputs,
                std::span<const std::int64_t> output_bytes, Home home) {
    const auto id = size();
    for (std::uint32_t index = 0; index < output_bytes.size(); ++index) {
      std::vector<Bytes> read;
      for (const auto input : inputs) read.emplace_back(values_[input]);
      Value value(output_bytes[index]);
      task.run(read, value, index);
      if (index > 0) {
        add({.source = Source::extra, .item = index}, std::move(value), {&id, 1});
      } else {
        add({.cost = output_bytes[0] * (task.salt % 20), .home = home, .item = static_cast<std::uint32_t>(kind)},
            std::move(value), inputs, task.words());
      }
    }
  }

  void add_output(const Output& output) {
    workload_.graph.edit().outputs.push_back(output);
    workload_.values.push_back(values_[output.node]);
  }

  // Looks at the nodes that the outputs need.
  Workload judge(std::int64_t memory_bytes) && {
    const auto& graph = workload_.graph;
    std::vector<bool> needed(size());
    for (const auto& output : graph.outputs()) needed[output.node] = true;
    std::int64_t largest = 0;
    std::int64_t scratch = 0;
    for (auto id = size(); id-- > 0;) {
      if (!needed[id]) continue;
      if (sources_.contains(id)) workload_.inherit(*sources_.at(id));
      for (const auto input : graph.inputs_of(id)) needed[input] = true;
      if (graph.nodes()[id].source == Source::extra) continue;
      std::set chunks(graph.inputs_of(id).begin(), graph.inputs_of(id).end());
      for (auto output = id; output <= id + graph.extra_outputs_of(id); ++output) chunks.insert(output);
      std::int64_t bytes = 0;
      for (const auto chunk : chunks) bytes += ExtentPool::rounded(graph.nodes()[chunk].size_bytes);
      largest = std::max(largest, bytes);
      if (graph.nodes()[id].source != Source::task) continue;
      const auto task = Task::of(graph, id);
      if (static_cast<TaskKind>(graph.nodes()[id].item) == TaskKind::users_function) {
        scratch = std::max(scratch, ExtentPool::rounded(task.scratch_bytes));
      } else {
        largest = std::max(largest, bytes += ExtentPool::rounded(task.scratch_bytes));
      }
      if (task.temper != Temper::sound) workload_.excuses->insert(Errc::task_failed);
      workload_.doomed = workload_.doomed || task.temper != Temper::sound || bytes > memory_bytes;
    }
    if (largest + scratch > memory_bytes) workload_.excuses->insert(Errc::out_of_memory);
    return std::move(workload_);
  }

 private:
  void add(Node node, Value value, std::span<const NodeId> inputs = {}, const Words& arguments = {}) {
    node.size_bytes = std::ssize(value);
    workload_.graph.add(node, inputs, arguments);
    values_.push_back(std::move(value));
  }

  Workload workload_;
  std::vector<Value> values_;
  std::map<NodeId, const Persisted*> sources_;
};

Home random_home(World& world) { return world.one_in(4) ? no_home : static_cast<Home>(world.between(1, 65535)); }

Task random_task(World& world, const Appetite& appetite, bool users) {
  Task task{world.below(1 << 30)};
  if (users && appetite.bad_tasks && world.one_in(40)) task.temper = world.one_in(2) ? Temper::throws : Temper::kills;
  if (world.one_in(users ? 4 : 10)) task.scratch_bytes = world.between(1, 2 * appetite.chunk_bytes);
  return task;
}

}  // namespace

void Prospects::inherit(const Prospects& input) {
  inherited.push_back(input.excuses);
  inherited.insert(inherited.end(), input.inherited.begin(), input.inherited.end());
  std::ranges::sort(inherited);
  inherited.erase(std::ranges::unique(inherited).begin(), inherited.end());
  doomed = doomed || input.doomed;
}

// A graph that reads one which has failed finds it gone.
bool Prospects::excuses_error(Errc code) const {
  return excuses->contains(code) || std::ranges::any_of(inherited, [&](const auto& earlier) {
           return earlier->contains(code) || (code == Errc::data_lost && !earlier->empty());
         });
}

Workload random_workload(World& world, const Appetite& appetite, std::span<const Persisted> readable) {
  Builder builder;
  const bool has_users_code = world.one_in(3);
  const bool has_files = world.one_in(3);
  for (const auto nodes = world.between(1, world.one_in(5) ? 60 : 15); builder.size() < nodes;) {
    const auto size_bytes = world.one_in(15) ? 0 : world.between(1, appetite.chunk_bytes);
    if (!readable.empty() && world.one_in(4)) {
      // The latest are read most, as in a loop.
      const auto back = world.below(world.one_in(2) ? std::ssize(readable) : std::min(std::ssize(readable), 3L));
      builder.add_stored(readable[readable.size() - 1 - back]);
    } else if (world.one_in(12)) {
      builder.add_upload(Value(size_bytes, static_cast<std::byte>(world.below(200))));
    } else {
      std::vector<NodeId> inputs(builder.size() == 0 ? 0 : world.below(4));
      for (auto& input : inputs) input = static_cast<NodeId>(world.below(builder.size()));
      const bool users = has_users_code && world.one_in(2);
      const auto own_kind = has_files && world.one_in(2) ? TaskKind::file : TaskKind::routine;
      std::vector output_bytes{size_bytes};
      while (world.one_in(6)) output_bytes.push_back(world.below(appetite.chunk_bytes));
      builder.add_task(random_task(world, appetite, users), users ? TaskKind::users_function : own_kind, inputs,
                       output_bytes, random_home(world));
    }
  }
  const auto count = static_cast<std::uint32_t>(world.between(1, 8));
  const bool fetches = world.one_in(2);
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto node = builder.size() - 1 - static_cast<NodeId>(world.below(std::min(builder.size(), 2 * count)));
    builder.add_output({node, static_cast<Fate>(world.between(fetches ? 0 : 1, 2)), random_home(world), index, count});
  }
  auto workload = std::move(builder).judge(appetite.memory_bytes);
  workload.graph.edit().may_recur = !world.one_in(4);
  return workload;
}

Workload random_exchange(World& world, const Appetite& appetite, std::span<const Persisted> readable) {
  Builder builder;
  const auto groups = world.between(2, 4);
  const auto group_size = world.between(1, 3);
  const auto count = static_cast<std::uint32_t>(groups * group_size);
  const auto home_of = [&](std::int64_t chunk) { return static_cast<Home>(1 + (2 * chunk + 1) * 32767 / count); };
  const auto add_task = [&](std::span<const NodeId> inputs, std::int64_t most_bytes, Home home) {
    builder.add_task({world.below(1 << 30)}, TaskKind::routine, inputs, std::array{world.between(1, most_bytes)}, home);
    return builder.size() - 1;
  };
  std::vector<std::vector<NodeId>> parcels(groups);
  for (std::int64_t from = 0; from < groups; ++from) {
    std::vector<NodeId> sources;
    for (auto chunk = from * group_size; chunk < (from + 1) * group_size; ++chunk) {
      chunk < std::ssize(readable) ? builder.add_stored(readable.end()[-1 - chunk])
                                   : void(add_task({}, appetite.chunk_bytes, home_of(chunk)));
      sources.push_back(builder.size() - 1);
    }
    for (auto& to : parcels) to.push_back(add_task(sources, appetite.chunk_bytes / 2, no_home));
  }
  for (std::uint32_t chunk = 0; chunk < count; ++chunk) {
    const auto node = add_task(parcels[chunk / group_size], appetite.chunk_bytes, home_of(chunk));
    builder.add_output({node, Fate::keep, home_of(chunk), chunk, count});
  }
  return std::move(builder).judge(appetite.memory_bytes);
}

Workload fetch_of(const Persisted& persisted) {
  Builder builder;
  builder.add_stored(persisted);
  builder.add_output({0});
  return std::move(builder).judge(max_elements);
}

}  // namespace shoal::simulation
