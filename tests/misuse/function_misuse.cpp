// Misuses of the user's functions that a static_assert explains. Without a MISUSE, each has its well-formed twin.
#include <shoal/map_blocks.hpp>

namespace {

struct Point {
  double x = 0;
};
#if MISUSE == 1
#elif MISUSE == 2
auto shoal_fields(Point& point) { return std::tuple(point.x); }
#else
auto shoal_fields(Point& point) { return std::tie(point.x); }
#endif

#if MISUSE == 3
double length(std::vector<Point>& points) { return points.at(0).x; }
#else
double length(const std::vector<Point>& points) { return points.at(0).x; }
#endif
SHOAL_FUNCTION(length);

void shift(shoal::BlockContext& /*context*/, int /*places*/) {}
SHOAL_FUNCTION(shift);

[[maybe_unused]] shoal::Array shifted(const shoal::Array& a) {
#if MISUSE == 4
  return shoal::map_blocks(shift, {a}, {}, "one");
#elif MISUSE == 5
  return shoal::map_blocks(shift, {a}, {}, 1.5);
#elif MISUSE == 6
  return shoal::map_blocks(shift, {a});
#else
  return shoal::map_blocks(shift, {a}, {}, 1);
#endif
}

// A depth of 1.5 would be cut short, and a text would pass for true.
static_assert(std::is_convertible_v<int, shoal::PerAxis<std::int64_t>> &&
              !std::is_convertible_v<double, shoal::PerAxis<std::int64_t>>);
static_assert(shoal::detail::accepts<bool, bool> && !shoal::detail::accepts<bool, const char*>);

}  // namespace
