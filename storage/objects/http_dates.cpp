#include "storage/objects/http_dates.hpp"

#include "storage/objects/names.hpp"

#include <chrono>

namespace shoal {
namespace {

std::int64_t next_count(std::string_view& rest, char separator) {
  return count_in(take_until(rest, separator)).value_or(-1);
}

// `clock` begins with "08:49:37".
std::int64_t time_ns(std::int64_t year, std::int64_t month, std::int64_t day, std::string_view clock) {
  if (year < 1970 || year > 2200 || month < 1 || month > 12 || day < 1 || day > 31) return 0;
  std::int64_t seconds = 0;
  clock = clock.substr(0, 8);
  for (int field = 0; field < 3; ++field) {
    const auto count = next_count(clock, ':');
    if (count < 0 || count > 60) return 0;
    seconds = seconds * 60 + count;
  }
  const std::chrono::sys_days date =
      std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
  return std::chrono::nanoseconds(date.time_since_epoch() + std::chrono::seconds(seconds)).count();
}

}  // namespace

std::int64_t header_time_ns(std::string_view text) {
  take_until(text, ' ');
  const auto day = next_count(text, ' ');
  const auto name = take_until(text, ' ');
  const auto place = std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(name);
  const auto year = next_count(text, ' ');
  if (name.size() != 3 || place == std::string_view::npos || place % 3 != 0) return 0;
  return time_ns(year, static_cast<std::int64_t>(place / 3 + 1), day, text);
}

std::int64_t listed_time_ns(std::string_view text) {
  const auto year = next_count(text, '-');
  const auto month = next_count(text, '-');
  const auto day = next_count(text, 'T');
  return time_ns(year, month, day, text);
}

}  // namespace shoal
