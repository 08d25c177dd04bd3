#include <shoal/column_type.hpp>

#include <fmt/format.h>

#include <array>

namespace shoal {

std::string to_string(const ColumnType& type) {
  if (type.kind == ColumnKind::number) return std::string(to_string(type.dtype));
  if (type.kind == ColumnKind::string) return "string";
  if (type.kind == ColumnKind::unsupported) return "unsupported";
  constexpr std::array units{"s", "ms", "us", "ns"};
  // The name of a zone may come from a file.
  const auto zone = fmt::format("{:?}", type.timezone);
  return fmt::format("timestamp[{}{}{}]", units.at(static_cast<std::size_t>(type.unit)),
                     type.timezone.empty() ? "" : ", ", zone.substr(1, zone.size() - 2));
}

}  // namespace shoal
