#include "core/log.hpp"

#include "core/system.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <cctype>

namespace shoal::logging {
namespace {

// Outside spdlog's registry, which belongs to the user's program. Never destroyed: threads may log during exit.
spdlog::logger& logger() {
  static auto* const instance = [] {
    auto* made = new spdlog::logger("shoal", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%Y-%m-%d %T.%e shoal[%P] %l: %v");
    made->set_level(spdlog::level::warn);
    auto name = environment_variable("SHOAL_LOG_LEVEL").value_or("");
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    if (const auto level = spdlog::level::from_str(name); level != spdlog::level::off || name == "off") {
      made->set_level(level);
    } else if (!name.empty()) {
      made->warn("SHOAL_LOG_LEVEL={:?} is not one of debug, info, warning, error and off", name);
    }
    return made;
  }();
  return *instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  if (level == Level::debug) return spdlog::level::debug;
  return level == Level::info ? spdlog::level::info : spdlog::level::warn;
}

}  // namespace

bool enabled(Level level) { return logger().should_log(to_spdlog(level)); }
void write(Level level, std::string_view line) { logger().log(to_spdlog(level), line); }

}  // namespace shoal::logging
