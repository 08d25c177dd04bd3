// Whatever parses must say the same after it has been written again.
#include "core/base/fail.hpp"
#include "storage/zarr/cell_codec.hpp"
#include "storage/zarr/fill_value.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  shoal::ZarrArray array;
  std::string written;
  try {
    array = shoal::parse_zarr_array({data, size});
    written = shoal::format_zarr_array(array);
  } catch (const shoal::Error&) {
    return 0;
  }
  const auto again = shoal::parse_zarr_array(written);
  shoal::invariant(shoal::format_zarr_array(again) == written, "metadata survives writing");
  shoal::invariant(shoal::attributes_with_mask(again) == shoal::attributes_with_mask(array), "and so does its mask");
  shoal::invariant(shoal::max_cell_bytes(array) > 0, "the bound on an object does not overflow");
  return 0;
}
