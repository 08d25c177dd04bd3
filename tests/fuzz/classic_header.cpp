// A header gives sizes or an Error, and what follows it changes nothing.
#include "storage/netcdf/classic_header.hpp"

#include "core/base/fail.hpp"

#include <algorithm>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::optional<std::vector<std::int64_t>> ends;
  try {
    ends = shoal::classic_variable_ends({data, size});
  } catch (const shoal::Error&) {
    return 0;
  }
  if (!ends) return 0;
  shoal::invariant(std::ranges::all_of(*ends, [](auto end) { return end >= 0; }), "sizes do not overflow");
  shoal::invariant(shoal::classic_variable_ends(std::string(data, size) + "more") == ends, "a header has one end");
  return 0;
}
