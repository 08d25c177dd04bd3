#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace shoal {

// The width of stderr, if it is a terminal that can redraw a line.
std::optional<int> terminal_columns();
// Unless that would block, since a stderr that nobody reads must not stop the network's heartbeats.
void print_progress(const std::string& text);

// The text of a progress display. A terminal gets one line that is redrawn, and anything else gets plain lines, ever
// more rarely. Each call returns what to print, which may be nothing.
class ProgressBar {
 public:
  // `unit` is a plural, such as "tasks".
  ProgressBar(std::string label, std::string unit, std::optional<int> columns, std::int64_t start_ns);

  std::string update(std::int64_t done, std::int64_t total, std::int64_t now_ns);
  std::string finish(std::int64_t total, std::int64_t now_ns) const;
  // For work that has failed: ends the line, so that the error starts on its own.
  std::string abandon() const;

 private:
  std::string line(std::int64_t done, std::int64_t total, std::int64_t now_ns) const;

  std::string label_;
  std::string unit_;
  std::optional<int> columns_;
  std::int64_t start_ns_;
  // The rate is counted from here, which moves when the work starts again.
  std::int64_t counted_from_ = 0;
  std::int64_t counted_from_ns_;
  std::int64_t last_done_ = 0;
  std::int64_t due_ns_;
  bool drawn_ = false;
};

}  // namespace shoal
