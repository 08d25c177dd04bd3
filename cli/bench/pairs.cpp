#include "cli/bench/pairs.hpp"

#include "core/byte_size.hpp"

#include <fmt/format.h>

namespace shoal::cli {

std::vector<watch::Traffic> pairs_per_iteration(const std::vector<watch::Traffic>& before,
                                                std::vector<watch::Traffic> after, std::int64_t iterations) {
  std::map<std::pair<std::string, std::string>, watch::Traffic> earlier;
  for (const auto& pair : before) earlier[{pair.from, pair.to}] = pair;
  for (auto& pair : after) {
    const auto& base = earlier[{pair.from, pair.to}];
    pair.size_bytes = (pair.size_bytes - base.size_bytes) / iterations;
    pair.busy_ns = (pair.busy_ns - base.busy_ns) / iterations;
  }
  std::erase_if(after, [](const auto& pair) { return pair.size_bytes <= 0; });
  return after;
}

std::string pairs_table(const std::vector<Measurement>& measurements) {
  constexpr auto row = "{:<14}{:<12}{:<12}{:>10}{:>13}  {}\n";
  std::string text;
  for (const auto& measurement : measurements) {
    for (const auto& pair : measurement.pairs) {
      text += fmt::format(row, measurement.workload, pair.from, pair.to, format_bytes(pair.size_bytes),
                          format_bytes(static_cast<std::int64_t>(pair.bytes_per_second())) + "/s", pair.transports);
    }
  }
  return text.empty() ? ""
                      : "\n" + fmt::format(row, "workload", "from", "to", "moved", "bandwidth", "transports") + text;
}

}  // namespace shoal::cli
