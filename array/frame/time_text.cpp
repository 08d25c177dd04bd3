#include "array/frame/time_text.hpp"

#include "array/frame/common_type.hpp"

#include <algorithm>
#include <chrono>
#include <sstream>

namespace shoal {
namespace {

using namespace std::chrono;

constexpr std::size_t date_length = 10;

// Whether all of the text has this format.
template <class... Values>
bool reads_as(const std::string& text, const std::string& format, Values&... values) {
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  return in >> parse(format, values...) && in.peek() == std::istringstream::traits_type::eof();
}

struct Clock {
  nanoseconds time{};
  std::optional<minutes> offset{};
};

// What follows the date.
std::optional<Clock> clock_in(const std::string& text) {
  if (text.empty()) return Clock{};
  for (const auto* start : {"T%T", " %T", "T%R", " %R"}) {
    for (const std::string zone : {"", "Z", "%Ez", "%z"}) {
      Clock clock;
      minutes offset{};
      if (!reads_as(text, start + zone, clock.time, offset)) continue;
      if (!zone.empty()) clock.offset = offset;
      return clock;
    }
  }
  return std::nullopt;
}

// Zero for a zone that this machine does not know. The time is then shown in UTC.
seconds offset_at(sys_seconds time, const std::string& zone) {
  if (const auto fixed = clock_in("T00:00" + zone); fixed && fixed->offset) return *fixed->offset;
  try {
    return zone == "UTC" ? 0s : locate_zone(zone)->get_info(time).offset;
  } catch (const std::runtime_error&) {
    return 0s;
  }
}

std::string format_time(std::int64_t ticks, const ColumnType& type, bool has_clock, int decimals) {
  const auto per_second = ticks_per_second(type.unit);
  const auto fraction = (ticks % per_second + per_second) % per_second;
  const sys_seconds time{seconds(ticks / per_second - (ticks % per_second < 0 ? 1 : 0))};
  if (time < sys_days(year(-9999) / 1 / 1) || time >= sys_days(year(10'000) / 1 / 1)) return std::to_string(ticks);
  const auto offset = type.timezone.empty() ? 0s : offset_at(time, type.timezone);
  const auto day = floor<days>(time + offset);
  const year_month_day date(day);
  auto text = fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
  if (!has_clock) return text;
  const hh_mm_ss clock(time + offset - day);
  text += fmt::format(" {:02}:{:02}:{:02}", clock.hours().count(), clock.minutes().count(), clock.seconds().count());
  if (decimals > 0) text += fmt::format(".{:09}", fraction * (std::nano::den / per_second)).substr(0, 1 + decimals);
  if (type.timezone.empty()) return text;
  const hh_mm_ss shift(offset);
  text += fmt::format("{}{:02}:{:02}", shift.is_negative() ? '-' : '+', shift.hours().count(), shift.minutes().count());
  return shift.seconds() == 0s ? text : fmt::format("{}:{:02}", text, shift.seconds().count());
}

}  // namespace

Timestamp parse_time(const std::string& text, const ColumnType& column) {
  sys_days day;
  const bool has_date = text.size() >= date_length && reads_as(text.substr(0, date_length), "%F", day);
  const auto clock = has_date ? clock_in(text.substr(date_length)) : std::nullopt;
  if (!clock) fail(Errc::invalid_argument, "{:?} is no ISO 8601 time, such as \"2024-01-31 12:00:00\"", text);
  if (clock->offset.has_value() == column.timezone.empty() && column.timezone != "UTC") {
    fail(Errc::invalid_argument,
         "{:?} does not go with {}, since only one has a time zone; {} an offset such as +01:00", text,
         to_string(column), clock->offset ? "leave out" : "add");
  }
  const auto start = sys_seconds(day).time_since_epoch() - clock->offset.value_or(0min);
  const auto in_microseconds = floor<microseconds>(clock->time);
  if (in_microseconds == clock->time) return {(start + in_microseconds).count(), TimeUnit::us};
  __extension__ const auto ticks = static_cast<__int128>(start.count()) * std::nano::den + clock->time.count();
  if (ticks < INT64_MIN || ticks > INT64_MAX)
    fail(Errc::invalid_argument, "{:?} is out of the range of timestamp[ns]", text);
  return {static_cast<std::int64_t>(ticks), TimeUnit::ns};
}

std::vector<std::string> format_times(std::span<const std::int64_t> ticks, const ColumnType& type) {
  const auto are_whole = [&](std::int64_t step) {
    return std::ranges::all_of(ticks, [=](std::int64_t tick) { return tick % step == 0; });
  };
  const auto per_second = ticks_per_second(type.unit);
  const bool has_clock = !type.timezone.empty() || !are_whole(per_second * days::period::num);
  int decimals = 0;
  for (auto step = per_second; !are_whole(step); step /= 1000) decimals += 3;
  std::vector<std::string> texts(ticks.size());
  std::ranges::transform(ticks, texts.begin(), [&](auto tick) { return format_time(tick, type, has_clock, decimals); });
  return texts;
}

}  // namespace shoal
