#include "dashboard/task_stream.hpp"

#include <algorithm>
#include <unordered_map>

namespace shoal {
namespace {

struct Cell {
  const Span* longest = nullptr;
  SpanTotal starting{};
};

std::int64_t length_ns(const Span& span) { return span.end_ns - span.start_ns; }

std::uint64_t key(std::uint32_t name, Activity activity) {
  return std::uint64_t{name} << 32 | static_cast<std::uint32_t>(activity);
}

void add_to(SpanTotal& total, const SpanTotal& more) {
  total.spans += more.spans;
  total.tasks += more.tasks;
  total.size_bytes += more.size_bytes;
  total.busy_ns += more.busy_ns;
}

std::vector<TaskStream::Bar> bars_of(const std::vector<Cell>& cells) {
  std::vector<TaskStream::Bar> bars;
  for (std::int64_t column = 0; column < std::ssize(cells); ++column) {
    const auto& [longest, starting] = cells[column];
    if (longest == nullptr) continue;
    if (column == 0 || cells[column - 1].longest != longest) bars.push_back({column, 0, {.name = longest->name}});
    ++bars.back().columns;
    add_to(bars.back().total, starting);
  }
  return bars;
}

using Interval = std::pair<std::int64_t, std::int64_t>;

std::int64_t covered_ns(std::vector<Interval> intervals) {
  std::ranges::sort(intervals);
  std::int64_t sum_ns = 0;
  for (auto reached_ns = intervals[0].first; const auto& [from_ns, to_ns] : intervals) {
    sum_ns += std::max<std::int64_t>(to_ns - std::max(from_ns, reached_ns), 0);
    reached_ns = std::max(reached_ns, to_ns);
  }
  return sum_ns;
}

}  // namespace

TaskStream draw_stream(const Spans& spans, const TimeRange& window) {
  const auto start_ns = window.start_ns();
  const auto end_ns = window.end_ns;
  const auto shows = [&](const Span& span) { return span.end_ns > start_ns && span.start_ns <= end_ns; };

  std::map<std::uint64_t, std::vector<Cell>> rows;
  for (const auto& span : spans) {
    if (shows(span)) rows.try_emplace(key(span.worker, span.activity));
  }
  const auto affordable = TaskStream::max_cells / std::max<std::int64_t>(std::ssize(rows), 1);
  const auto columns = std::clamp<std::int64_t>(affordable, 1, window.columns);
  for (auto& [row, cells] : rows) cells.resize(columns);
  const auto column_at = [&](std::int64_t ns) {
    return std::min((ns - start_ns) * columns / window.length_ns, columns - 1);
  };

  std::unordered_map<std::uint64_t, std::pair<Activity, SpanTotal>> by_name;
  std::unordered_map<std::uint64_t, std::vector<Interval>> intervals;
  for (const auto& span : spans) {
    if (!shows(span)) continue;
    const auto from_ns = std::max(span.start_ns, start_ns);
    const auto to_ns = std::min(span.end_ns, end_ns);
    const SpanTotal total{span.name, 1, span.tasks, span.size_bytes, to_ns - from_ns};
    auto& cells = rows.at(key(span.worker, span.activity));
    add_to(cells[column_at(from_ns)].starting, total);
    for (auto column = column_at(from_ns), last = column_at(std::max(from_ns, to_ns - 1)); column <= last; ++column) {
      auto& longest = cells[column].longest;
      if (longest == nullptr || length_ns(span) >= length_ns(*longest)) longest = &span;
    }
    const auto [named, is_new] = by_name.try_emplace(key(span.name, span.activity), span.activity, total);
    if (!is_new) add_to(named->second.second, total);
    intervals[named->first].emplace_back(from_ns, to_ns);
  }

  TaskStream stream{columns};
  for (const auto& [row, cells] : rows) {
    stream.rows.push_back({static_cast<std::uint32_t>(row >> 32), static_cast<Activity>(row), bars_of(cells)});
  }
  for (const auto& [name, total] : by_name) {
    stream.by_name.emplace_back(total).second.busy_ns = covered_ns(std::move(intervals.at(name)));
  }
  std::ranges::sort(stream.by_name, std::greater(), [](const auto& entry) { return entry.second.busy_ns; });
  return stream;
}

}  // namespace shoal
