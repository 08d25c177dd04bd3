// The attributes of HDF5 and NetCDF, as JSON.
#pragma once

#include <shoal/dtype.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace shoal {

struct StoredSource;

// An attribute with more values, or a longer text, is left out.
inline constexpr std::int64_t max_attribute_values = 1 << 20;

// Those that say how stored numbers stand for values.
inline constexpr std::array packing_attributes{"_FillValue", "missing_value", "scale_factor", "add_offset",
                                               "_Unsigned"};

struct FileAttribute {
  std::string name{};
  DType dtype = DType::float64;  // in which its numbers are stored
  std::variant<std::vector<std::string>, std::vector<std::int64_t>, std::vector<std::uint64_t>, std::vector<double>>
      values{};
};

// One value stands alone, and any other count is a list. JSON lacks NaN, Infinity and -Infinity, so they are strings.
std::string format_attributes(const std::vector<FileAttribute>& attributes);

// Gives the source those that are packing_attributes.
void set_packing(StoredSource& source, std::vector<FileAttribute> attributes);

}  // namespace shoal
