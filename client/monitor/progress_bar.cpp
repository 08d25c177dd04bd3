#include "client/monitor/progress_bar.hpp"

#include "core/os/file_size_limit.hpp"
#include "core/os/system.hpp"

#include <fmt/format.h>

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

namespace shoal {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;
constexpr std::int64_t redraw_ns = second_ns / 10;
constexpr std::int64_t max_bar_columns = 30;

std::string format_duration(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  return whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                      : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

std::optional<int> terminal_columns() {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || environment_variable("TERM") == "dumb") return {};
  return size.ws_col > 0 ? size.ws_col : 80;
}

void print_progress(const std::string& text) {
  const FileSizeSignalGuard guard;
  pollfd writable{STDERR_FILENO, POLLOUT, 0};
  if (poll(&writable, 1, 0) == 1 && writable.revents == POLLOUT) std::fputs(text.c_str(), stderr);
}

ProgressBar::ProgressBar(std::string label, std::string unit, std::optional<int> columns, std::int64_t start_ns)
    : label_(std::move(label)),
      unit_(std::move(unit)),
      columns_(columns),
      start_ns_(start_ns),
      counted_from_ns_(start_ns),
      due_ns_(start_ns + (columns ? redraw_ns : second_ns)) {}

std::string ProgressBar::update(std::int64_t done, std::int64_t total, std::int64_t now_ns) {
  if (done < std::exchange(last_done_, done)) {
    counted_from_ = done;
    counted_from_ns_ = now_ns;
  }
  if (now_ns < due_ns_) return {};
  due_ns_ = now_ns + (columns_ ? redraw_ns : std::clamp((now_ns - start_ns_) / 4, second_ns, 60 * second_ns));
  drawn_ = true;
  return line(done, total, now_ns) + (columns_ ? "" : "\n");
}

std::string ProgressBar::finish(std::int64_t total, std::int64_t now_ns) const {
  return line(total, total, now_ns) + "\n";
}

std::string ProgressBar::abandon() const { return columns_ && drawn_ ? "\n" : ""; }

std::string ProgressBar::line(std::int64_t done, std::int64_t total, std::int64_t now_ns) const {
  const auto seconds_since = [&](std::int64_t then_ns) {
    return static_cast<double>(std::max<std::int64_t>(now_ns - then_ns, 1)) / 1e9;
  };
  const auto rate = static_cast<double>(done - counted_from_) / seconds_since(counted_from_ns_);
  const auto share_of = [&](std::int64_t whole) { return total > 0 ? whole * done / total : whole; };
  auto figures = fmt::format("{}% {}/{} {}", share_of(100), done, total, unit_);
  if (rate > 0) figures += fmt::format(", {:.{}f}/s", rate, rate < 100 ? 1 : 0);
  if (done == total) {
    figures += ", took " + format_duration(seconds_since(start_ns_));
  } else if (rate > 0) {
    figures += fmt::format(", {} left", format_duration(static_cast<double>(total - done) / rate));
  }
  if (!columns_) return fmt::format("{}: {}", label_, figures);

  // A line that wrapped could not be redrawn.
  const auto room = std::max(*columns_ - 1, 0);
  const auto width = std::min(max_bar_columns, room - std::ssize(label_) - std::ssize(figures) - 4);
  const auto bar = width < 5 ? "" : fmt::format("[{:<{}}] ", std::string(share_of(width), '#'), width);
  return fmt::format("\r{:.{}}\x1b[K", fmt::format("{} {}{}", label_, bar, figures), room);
}

}  // namespace shoal
