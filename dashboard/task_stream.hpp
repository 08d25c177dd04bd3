#pragma once

#include "core/base/timeline.hpp"

#include <ranges>

namespace shoal {

// A stretch of time, drawn this many columns wide.
struct TimeRange {
  std::int64_t length_ns = 0;
  std::int64_t end_ns = 0;
  std::int64_t columns = 0;

  std::int64_t start_ns() const { return end_ns - length_ns; }
  bool operator==(const TimeRange&) const = default;
};

// Spans, added up. Only the time within the window counts.
struct SpanTotal {
  std::uint32_t name = 0;  // of the longest
  std::int64_t spans = 0;
  std::int64_t tasks = 0;
  std::int64_t size_bytes = 0;
  std::int64_t busy_ns = 0;
};

// A picture of a window whose size does not depend on the number of spans.
struct TaskStream {
  static constexpr std::int64_t max_cells = 40'000;

  // Columns in which one span is the longest, with all the spans that start in them.
  struct Bar {
    std::int64_t first_column = 0;
    std::int64_t columns = 0;
    SpanTotal total{};
  };
  struct Row {
    std::uint32_t worker = 0;
    Activity activity = Activity::kernel;
    std::vector<Bar> bars{};
  };

  std::int64_t columns = 0;  // fewer than were asked for, if there are many rows
  std::vector<Row> rows{};
  // The busiest first. Here time counts once, however many spans of that name overlap in it.
  std::vector<std::pair<Activity, SpanTotal>> by_name{};
};

using Spans = std::ranges::subrange<std::deque<Span>::const_iterator>;

TaskStream draw_stream(const Spans& spans, const TimeRange& window);

}  // namespace shoal
