// Misuses of futures. One compile shows every static_assert's explanation. Without MISUSE, each has its well-formed
// twin.
#include <shoal/client.hpp>

int square(int x);
double halve(double x);
void fill(shoal::BlockContext& context);

namespace {

[[maybe_unused]] void submit_tasks(const shoal::Client& client) {
#ifdef MISUSE
  (void)client.submit(square, "two");
  (void)client.submit(square, client.submit(halve, 1));
  (void)client.submit(square, 1, 2);
  (void)client.map(square, 1);
  (void)client.submit(fill);
#else
  (void)client.submit(square, 2);
  (void)client.submit(halve, client.submit(halve, 1));
  (void)client.map(square, std::vector{1});
#endif
}

template <class Options, class First>
concept Positional = requires(First first) { Options{first}; };
template <class Options>
concept NamedOnly = !Positional<Options, std::vector<std::string>> && Positional<Options, shoal::detail::NamedOnly>;
static_assert(NamedOnly<shoal::TaskOptions> && NamedOnly<shoal::ScatterOptions>);

// client.submit(f) = other would change only a temporary handle.
static_assert(std::is_assignable_v<shoal::Future<int>&, shoal::Future<int>> &&
              !std::is_assignable_v<shoal::Future<int>, shoal::Future<int>>);
static_assert(!std::is_convertible_v<shoal::Future<int>, shoal::Future<long>>);

// These would lose a field, or a fraction, on the way.
struct Point {
  double x;
};
[[maybe_unused]] auto shoal_fields(Point& point) { return std::tie(point.x); }
struct Heavy : Point {
  double mass;
};
static_assert(shoal::detail::HasFields<Point> && !shoal::detail::HasFields<Heavy>);
static_assert(shoal::detail::accepts<std::optional<int>, std::optional<int>> &&
              !shoal::detail::accepts<std::optional<int>, std::optional<double>> &&
              !shoal::detail::accepts<std::pair<int, int>, std::pair<long, double>>);

}  // namespace
