#include "storage/csv/csv_tally.hpp"

#include "core/ir/dtype_table.hpp"

#include <limits>

namespace shoal {
namespace {

// Of a time that has an offset, as "+01:00" or "UTC".
std::string zone_of(std::string_view time) {
  const auto offset = time.substr(time.find_last_of("Z+-"));
  if (offset.find_first_of("123456789") == std::string_view::npos) return "UTC";
  std::string zone(offset.substr(0, 3));
  return (zone += ':') += offset.size() > 3 ? offset.substr(offset.size() - 2) : "00";
}

}  // namespace

void Sighting::add(const Sighting& other) {
  if (other.count == 0) return;
  const auto total = count + other.count;
  if (count == 0 || std::pair(other.file, other.line) < std::pair(file, line)) *this = other;
  count = total;
}

Sighting ColumnTally::any_of(std::initializer_list<FieldKind> some) const {
  Sighting all;
  for (const auto kind : some) all.add((*this)[kind]);
  return all;
}

Sighting ColumnTally::numbers() const {
  Sighting all;
  for (const auto& kind : std::span(kinds).subspan(static_cast<std::size_t>(FieldKind::integer))) all.add(kind);
  return all;
}

Sighting ColumnTally::values() const {
  auto all = any_of({FieldKind::boolean, FieldKind::word, FieldKind::naive_time, FieldKind::zoned_time});
  all.add(numbers());
  return all;
}

void ColumnTally::note_zone(std::string_view other) {
  if (!other.empty() && zone != other) zone = zone.empty() ? other : "UTC";
}

FieldKind ColumnTally::note_time(const ColumnRequest& request, std::size_t file, std::int64_t line,
                                 std::string_view field, const CsvValues& values) {
  auto time = values.time_of(field, request.type ? request.type->unit : TimeUnit::us);
  if (!request.type && !time.is_valid) {
    time = values.time_of(field, TimeUnit::ns);
    if (time.is_valid) finer_than_us.add(file, line, field);
  } else if (std::abs(time.ticks / 1000) >= std::numeric_limits<std::int64_t>::max() / 1'000'000) {
    beyond_ns.add(file, line, field);
  }
  if (!time.is_valid) return FieldKind::word;
  if (!time.has_offset) return FieldKind::naive_time;
  note_zone(zone_of(without_spaces(field)));
  return FieldKind::zoned_time;
}

void ColumnTally::add(const ColumnRequest& request, std::size_t file, std::span<const CsvRow> rows,
                      std::span<const std::string_view> fields, CsvValues& values) {
  const auto each = [&](const auto& kind_at) {
    for (std::size_t row = 0; row < fields.size(); ++row) {
      kinds[static_cast<std::size_t>(kind_at(row))].add(file, rows[row].line, fields[row]);
    }
  };
  const auto& type = request.type;
  if (!request.is_used || (type && type->kind == ColumnKind::string)) {
    each([&](std::size_t row) { return without_spaces(fields[row]).empty() ? FieldKind::missing : FieldKind::word; });
  } else if (type ? type->kind == ColumnKind::timestamp : request.is_date) {
    each([&](std::size_t row) {
      if (values.kind_of(fields[row]) == FieldKind::missing) return FieldKind::missing;
      return note_time(request, file, rows[row].line, fields[row], values);
    });
  } else {
    each([&](std::size_t row) {
      const auto kind = values.kind_of(fields[row]);
      if (kind == FieldKind::word) {
        const auto& first = (*this)[kind];
        has_several_words = has_several_words || (first.count > 0 && first.text != fields[row]);
      } else if (is_number(kind)) {
        has_negative |= without_spaces(fields[row]).starts_with('-');
      }
      return kind;
    });
    if (type && !is_float(type->dtype)) {
      std::vector<std::int64_t> scratch(fields.size());
      const auto row = values.convert(fields, *type, reinterpret_cast<std::byte*>(scratch.data()), nullptr);
      if (row < fields.size()) misfit.add(file, rows[row].line, fields[row]);
    }
  }
}

void ColumnTally::add(const ColumnTally& other) {
  const auto& mine = (*this)[FieldKind::word];
  const auto& theirs = other[FieldKind::word];
  has_several_words |= other.has_several_words || (mine.count > 0 && theirs.count > 0 && mine.text != theirs.text);
  has_negative |= other.has_negative;
  for (std::size_t kind = 0; kind < field_kinds; ++kind) kinds[kind].add(other.kinds[kind]);
  misfit.add(other.misfit);
  finer_than_us.add(other.finer_than_us);
  beyond_ns.add(other.beyond_ns);
  note_zone(other.zone);
}

}  // namespace shoal
