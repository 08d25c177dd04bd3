#include "dashboard/state_json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <span>

namespace shoal {
namespace {

using Json = nlohmann::json;

constexpr std::size_t max_rows = 50;

double seconds(std::int64_t ns) { return static_cast<double>(ns) / 1e9; }

template <class Row>
std::span<const Row> first_rows(const std::vector<Row>& rows) {
  return std::span(rows).first(std::min(rows.size(), max_rows));
}

Json workers_of(const Snapshot& snapshot) {
  auto rows = Json::array();
  for (const auto& worker : snapshot.workers) {
    const auto& load = worker.load;
    auto running = Json::array();
    for (const auto& [name, activity, start_ns] : worker.running) {
      running.push_back({{"name", name}, {"activity", to_string(activity)}, {"start", seconds(start_ns)}});
    }
    rows.push_back({{"name", worker.name},
                    {"host", worker.host},
                    {"device", worker.device},
                    {"silent", worker.silent},
                    {"used", load.used_bytes},
                    {"limit", load.limit_bytes},
                    {"on_host", load.spilled_host_bytes},
                    {"on_disk", load.spilled_disk_bytes},
                    {"values", load.value_bytes},
                    {"tasks", load.tasks_run},
                    {"running", std::move(running)}});
  }
  return rows;
}

Json pairs_of(const Snapshot& snapshot) {
  std::vector<const monitor::Traffic*> pairs;
  for (const auto& worker : snapshot.workers) {
    for (const auto& pair : worker.traffic) pairs.push_back(&pair);
  }
  std::ranges::stable_sort(pairs, std::greater(), &monitor::Traffic::size_bytes);
  auto rows = Json::array();
  for (const auto* pair : first_rows(pairs)) {
    rows.push_back({{"from", pair->from},
                    {"to", pair->to},
                    {"transports", pair->transports},
                    {"bytes", pair->size_bytes},
                    {"bandwidth", pair->bytes_per_second()}});
  }
  return rows;
}

TimeRange window_for(const StreamQuery& query, const Snapshot& snapshot, const History& history) {
  const bool at_work = std::ranges::any_of(snapshot.workers, [](const auto& each) { return !each.running.empty(); });
  const auto latest_ns = at_work ? snapshot.now_ns : history.latest_end_ns().value_or(snapshot.now_ns);
  return {query.length_ns, query.end_ns.value_or(latest_ns), query.columns};
}

Json stream_of(History& history, const TimeRange& window) {
  const auto drawn = history.draw(window);
  const auto& stream = *drawn;
  auto names = Json::object();
  auto rows = Json::array();
  for (const auto& row : stream.rows) {
    auto bars = Json::array();
    for (const auto& [first_column, columns, total] : row.bars) {
      names.emplace(std::to_string(total.name), history.names()[total.name]);
      bars.push_back(std::array{first_column, columns, std::int64_t{total.name}, total.spans, total.tasks,
                                total.size_bytes, total.busy_ns});
    }
    rows.push_back(
        {{"worker", history.names()[row.worker]}, {"activity", to_string(row.activity)}, {"bars", std::move(bars)}});
  }
  auto totals = Json::array();
  for (const auto& [activity, total] : first_rows(stream.by_name)) {
    totals.push_back({{"name", history.names()[total.name]},
                      {"activity", to_string(activity)},
                      {"spans", total.spans},
                      {"tasks", total.tasks},
                      {"bytes", total.size_bytes},
                      {"seconds", seconds(total.busy_ns)}});
  }
  auto gaps = Json::array();
  for (const auto& [from_ns, to_ns] : history.gaps(window))
    gaps.push_back(std::array{seconds(from_ns), seconds(to_ns)});
  return {{"end", seconds(window.end_ns)}, {"seconds", seconds(window.length_ns)},
          {"columns", stream.columns},     {"names", std::move(names)},
          {"lanes", std::move(rows)},      {"totals", std::move(totals)},
          {"gaps", std::move(gaps)},       {"dropped", history.dropped()}};
}

}  // namespace

std::string state_json(const Snapshot& snapshot, History& history, const StreamQuery& query) {
  auto runs = Json::array();
  for (const auto& [id, tasks, start_ns] : first_rows(snapshot.runs)) {
    runs.push_back(
        {{"id", id}, {"done", tasks.done}, {"total", tasks.total}, {"seconds", seconds(snapshot.now_ns - start_ns)}});
  }
  auto errors = Json::array();
  for (const auto& [at_ns, text, count] : snapshot.errors) {
    errors.push_back({{"age", seconds(snapshot.now_ns - at_ns)}, {"text", text}, {"count", count}});
  }
  const Json state{{"now", seconds(snapshot.now_ns)},
                   {"clients", snapshot.counts.clients},
                   {"graphs_running", snapshot.runs.size()},
                   {"graphs_finished", snapshot.counts.graphs_finished},
                   {"tasks_pending", snapshot.counts.tasks_pending},
                   {"workers", workers_of(snapshot)},
                   {"pairs", pairs_of(snapshot)},
                   {"runs", std::move(runs)},
                   {"errors", std::move(errors)},
                   {"stream", stream_of(history, window_for(query, snapshot, history))}};
  return state.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace shoal
