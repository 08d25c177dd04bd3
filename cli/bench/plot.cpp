#include "cli/bench/plot.hpp"

#include "core/base/byte_size.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shoal::cli {
namespace {

constexpr double left = 190;
constexpr double width = 570;
constexpr double chart_height = 90;
constexpr double line_height = 20;

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&') {
      safe += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      safe += letter >= ' ' && letter <= '~' ? letter : '?';
    }
  }
  return safe;
}

// Grows downwards.
class Picture {
 public:
  void heading(const std::string& text) {
    y_ += 1.5 * line_height;
    label(20, y_, text, R"(font-weight="bold")");
    y_ += line_height / 2;
  }

  // With more iterations than columns, a column spans the least and the most of its own.
  void times(const std::vector<double>& ms) {
    const auto top_ms = std::max(std::ranges::max(ms), 1e-6);
    const auto height_of = [&](double value) { return y_ + chart_height * (1 - value / top_ms); };
    const auto columns = std::min(ms.size(), static_cast<std::size_t>(width));
    const auto step = width / static_cast<double>(columns);
    box(left, y_, width, chart_height, "#f0f3f6");
    for (std::size_t column = 0; column < columns; ++column) {
      const auto [least, most] = std::ranges::minmax(std::ranges::subrange(
          ms.begin() + column * ms.size() / columns, ms.begin() + (column + 1) * ms.size() / columns));
      box(left + static_cast<double>(column) * step, height_of(most) - 1, step, height_of(least) - height_of(most) + 2,
          "#2f7fc1");
    }
    label(left - 8, y_ + 10, fmt::format("{:.3f} ms", top_ms), R"(text-anchor="end")");
    y_ += chart_height;
    label(left - 8, y_, "0", R"(text-anchor="end")");
    y_ += line_height * 0.75;
    label(left, y_, "iteration 1", "");
    label(left + width, y_, std::to_string(ms.size()), R"(text-anchor="end")");
  }

  void bandwidths(const std::vector<monitor::Traffic>& pairs) {
    double most = 1;
    for (const auto& pair : pairs) most = std::max(most, pair.bytes_per_second());
    for (const auto& pair : pairs) {
      y_ += line_height;
      const auto length = width * 0.55 * pair.bytes_per_second() / most;
      const auto rate = format_bytes(static_cast<std::int64_t>(pair.bytes_per_second()));
      label(left - 8, y_, fmt::format("{} to {}", pair.from, pair.to), R"(text-anchor="end")");
      box(left, y_ - 11, length, 14, "#d9822b");
      label(left + length + 8, y_, fmt::format("{}/s ({})", rate, pair.transports), "");
    }
  }

  std::string svg() const {
    return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" )"
                       R"(font-size="12"><rect width="100%" height="100%" fill="white"/>)"
                       "\n{}</svg>\n",
                       left + width + 20, y_ + line_height, shapes_);
  }

 private:
  void label(double x, double y, const std::string& text, std::string_view attributes) {
    shapes_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes, escaped(text));
  }
  void box(double x, double y, double wide, double tall, std::string_view colour) {
    shapes_ += fmt::format("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\"/>\n", x, y,
                           wide, tall, colour);
  }

  std::string shapes_;
  double y_ = 0;
};

}  // namespace

std::string as_plot(const BenchReport& report) {
  Picture picture;
  picture.heading(
      fmt::format("{}; {} x {}", inputs_of(report).back(), report.workers.size(), report.workers.at(0).device_name));
  for (const auto& row : report.measurements) {
    picture.heading(fmt::format("{}: median {:.3f} ms, p99 {:.3f} ms", row.workload, row.median_ms, row.p99_ms));
    picture.times(row.times_ms);
    picture.bandwidths(row.pairs);
  }
  return picture.svg();
}

}  // namespace shoal::cli
