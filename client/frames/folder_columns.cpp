#include "client/frames/folder_columns.hpp"

#include "storage/objects/names.hpp"

#include <algorithm>
#include <charconv>
#include <map>

namespace shoal {
namespace {

constexpr std::string_view missing_value = "__HIVE_DEFAULT_PARTITION__";

// Leaves the column as it is unless every value is an integer.
void convert_to_integers(FolderColumn& column) {
  auto numbers = column.values;
  for (auto& value : numbers) {
    if (!value) continue;
    const auto& text = std::get<std::string>(value->value());
    std::int32_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) return;
    value = Literal(number);
  }
  column.type = {.dtype = DType::int32};
  column.values = std::move(numbers);
}

}  // namespace

std::vector<FolderColumn> folder_columns(std::span<const std::string> folders) {
  std::vector<FolderColumn> columns;
  std::map<std::string, std::size_t> places;
  for (std::size_t file = 0; file < folders.size(); ++file) {
    for (std::string_view rest = folders[file]; !rest.empty();) {
      auto value = take_until(rest, '/');
      if (value.find('=') == std::string_view::npos) continue;
      const auto [entry, is_new] = places.try_emplace(percent_decoded(take_until(value, '=')), columns.size());
      if (is_new) {
        columns.push_back({entry->first, {.kind = ColumnKind::string, .dtype = DType::int32, .categorical = true}});
        columns.back().values.resize(folders.size());
      }
      if (value != missing_value) columns[entry->second].values[file] = Literal(percent_decoded(value));
    }
  }
  std::ranges::for_each(columns, convert_to_integers);
  return columns;
}

}  // namespace shoal
