#include "array/frame/common_type.hpp"

#include "array/api/broadcast.hpp"
#include "array/frame/missing_values.hpp"
#include "array/frame/string_codes.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>
#include <array>

namespace shoal {
namespace {

DType common_number_dtype(std::span<const ColumnParts> all) {
  std::vector<Operand> values;
  values.reserve(all.size());
  for (const auto& parts : all) values.emplace_back(parts.values);
  auto dtype = common_dtype(values);
  if (!is_inexact(dtype)) return dtype;
  for (const auto& parts : all) {
    if (pandas_dtype(parts.type) != parts.type.dtype) dtype = result_type(dtype, DType::float64);
  }
  return dtype;
}

Array ticks_in(const ColumnParts& parts, const ColumnType& finer, std::string_view subject) {
  const auto factor = ticks_per_second(finer.unit) / ticks_per_second(parts.type.unit);
  if (factor == 1) return parts.values;
  const auto ticks = values_or(parts, 0);
  return guarded(ticks * factor, (ticks > INT64_MAX / factor || ticks < -INT64_MAX / factor).any(),
                 fmt::format("{}: a time is out of the range of {}", subject, to_string(finer)));
}

std::vector<ColumnParts> common_parts(std::span<const Column> columns, std::string_view subject) {
  std::vector<ColumnParts> all;
  all.reserve(columns.size());
  for (const auto& column : columns) all.push_back(supported_parts_of(column));
  make_common(all, subject);
  return all;
}

}  // namespace

std::int64_t ticks_per_second(TimeUnit unit) {
  return std::array{1, 1'000, 1'000'000, 1'000'000'000}.at(static_cast<std::size_t>(unit));
}

void require_alike(const ColumnType& a, const ColumnType& b, std::string_view subject) {
  if (a.kind == b.kind && a.timezone.empty() == b.timezone.empty()) return;
  fail(Errc::invalid_argument, "{}: {} does not go with {}{}", subject, to_string(a), to_string(b),
       a.kind == b.kind ? ", since only one has a time zone" : "");
}

void make_common(std::span<ColumnParts> all, std::string_view subject) {
  if (all.empty()) return;
  auto common = all[0].type;
  for (const auto& parts : all) {
    require_alike(all[0].type, parts.type, subject);
    common.unit = std::max(common.unit, parts.type.unit);
    common.missing = std::max(common.missing, parts.type.missing);
    common.categorical = common.categorical && parts.type.categorical;
    if (parts.type.timezone != common.timezone) common.timezone = "UTC";
  }
  if (common.kind == ColumnKind::string) unify_dictionaries(all);
  if (common.kind == ColumnKind::number) common.dtype = common_number_dtype(all);
  for (auto& parts : all) {
    if (common.kind == ColumnKind::number) parts = converted(parts, common.dtype);
    if (common.kind == ColumnKind::timestamp) parts.values = ticks_in(parts, common, subject);
    parts.type = common;
  }
}

std::vector<Column> in_common_type(std::span<const Column> columns, std::string_view subject) {
  std::vector<Column> common;
  common.reserve(columns.size());
  for (auto& parts : common_parts(columns, subject)) common.push_back(column_of(std::move(parts)));
  return common;
}

Column concat_columns(std::span<const Column> columns, std::string_view subject) {
  if (columns.empty()) fail(Errc::invalid_argument, "{}: there is no column to join", subject);
  const auto kind_of = [](const Column& column) { return parts_of(column).type.kind; };
  if (const auto found = std::ranges::find(columns, ColumnKind::unsupported, kind_of); found != columns.end()) {
    auto cuts = partitions_of(columns[0]);
    for (const auto& column : columns.subspan(1)) cuts = Cuts::joined(cuts, partitions_of(column));
    return all_missing_like(*found, cuts);
  }
  const auto all = common_parts(columns, subject);
  std::vector<Array> pieces(all.size());
  auto joined = all[0];
  std::ranges::transform(all, pieces.begin(), &ColumnParts::values);
  joined.values = concat(pieces);
  if (std::ranges::any_of(all, [](const ColumnParts& parts) { return parts.is_valid.has_value(); })) {
    std::ranges::transform(all, pieces.begin(), [](const ColumnParts& parts) {
      return parts.is_valid ? *parts.is_valid : ones_like(parts.values, {.dtype = DType::boolean});
    });
    joined.is_valid = concat(pieces);
  }
  return column_of(std::move(joined));
}

}  // namespace shoal
