#include "array/api/broadcast.hpp"
#include "array/frame/column_access.hpp"
#include "array/frame/column_tree.hpp"
#include "array/frame/even_partitions.hpp"
#include "array/frame/missing_values.hpp"
#include "array/frame/terms.hpp"

#include <shoal/manipulation.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_map>

namespace shoal {
namespace {

constexpr std::size_t max_listed_columns = 40;

void require_rows(const std::string& name, const Array& values, std::int64_t rows) {
  if (values.ndim() != 1 || values.size() != rows)
    fail(Errc::invalid_argument, "column {:?} has shape {}, not ({},)", name, to_string(values.shape()), rows);
}

NamedColumns as_columns(const std::vector<std::pair<std::string, Array>>& arrays) {
  NamedColumns columns;
  columns.reserve(arrays.size());
  for (const auto& [name, values] : arrays) {
    require_rows(name, values, arrays[0].second.size());
    columns.emplace_back(name, values);
  }
  return columns;
}

// How many rows head() and tail() keep.
std::int64_t rows_kept(std::int64_t wanted, std::int64_t size) {
  return wanted >= 0 ? std::min(wanted, size) : std::max<std::int64_t>(size + wanted, 0);
}

}  // namespace

Cuts even_partitions(std::int64_t rows, std::int64_t count) {
  if (count < 1) fail(Errc::invalid_argument, "npartitions must be positive, not {}", count);
  count = std::clamp<std::int64_t>(rows, 1, count);
  auto bounds = Cuts::regular(count, 1).bounds();
  for (auto& bound : bounds) bound = bound * (rows / count) + std::min(bound, rows % count);
  return Cuts(std::move(bounds));
}

void refuse_column(const std::string& name, std::span<const std::string> names) {
  const auto listed = std::min(names.size(), max_listed_columns);
  fail(Errc::invalid_argument, "there is no column {:?}; the frame has {}{}", name, names.first(listed),
       listed < names.size() ? fmt::format(" and {} more", names.size() - listed) : "");
}

void refuse_strings_as_array(const std::string& name) {
  fail(Errc::invalid_argument, "column {0:?} holds strings, which are no array; use column({0:?})", name);
}

Column naming_errors(const std::string& name, const Column& column, const std::function<Column()>& make) {
  try {
    return make();
  } catch (const Error& error) {
    if (parts_of(column).type.kind == ColumnKind::unsupported) throw;
    fail(error.code(), "column {:?}: {}", name, error.what());
  }
}

struct DataFrame::State {
  Cuts partitions;  // of every column
  ColumnTree columns{};

  void set(const std::string& name, const Column& column) {
    require_rows(name, parts_of(column).values, partitions.length());
    const auto recut = [&](const Array& rows) { return array_of(rechunk(expression_of(rows), {partitions})); };
    columns = columns.with(name, partitions_of(column) == partitions ? column : with_rows(column, recut));
  }
};

DataFrame::DataFrame(const std::vector<std::pair<std::string, Array>>& columns, const FrameOptions& options)
    : DataFrame(from_columns(as_columns(columns), options)) {}

DataFrame DataFrame::from_columns(const NamedColumns& columns, const FrameOptions& options) {
  if (columns.empty()) fail(Errc::invalid_argument, "a frame needs a column");
  const auto& first = partitions_of(columns[0].second);
  State state{options.npartitions ? even_partitions(first.length(), *options.npartitions) : first};
  for (const auto& [name, column] : columns) {
    if (state.columns.find(name) != nullptr) fail(Errc::invalid_argument, "two columns are named {:?}", name);
    state.set(name, column);
  }
  DataFrame frame;
  frame.state_ = std::make_shared<const State>(std::move(state));
  return frame;
}

const DataFrame::State& DataFrame::checked() const {
  if (!state_) fail(Errc::invalid_argument, "this DataFrame is an empty handle");
  return *state_;
}

std::vector<std::string> DataFrame::columns() const {
  std::vector<std::string> names;
  for (auto& [name, values] : checked().columns.in_order()) names.push_back(std::move(name));
  return names;
}

NamedColumns columns_of(const DataFrame& frame) {
  NamedColumns columns;
  for (const auto& name : frame.columns()) columns.emplace_back(name, frame.column(name));
  return columns;
}

Cuts partitions_of(const DataFrame& frame) { return partitions_of(frame.column(frame.columns()[0])); }

std::int64_t DataFrame::size() const { return checked().partitions.length(); }
std::int64_t DataFrame::npartitions() const { return checked().partitions.count(); }

Column DataFrame::column(const std::string& name) const {
  const auto* found = checked().columns.find(name);
  if (found == nullptr) refuse_column(name, columns());
  return *found;
}

Array DataFrame::operator[](const std::string& column) const {
  const auto found = this->column(column);
  const auto& parts = supported_parts_of(found);
  if (parts.type.kind == ColumnKind::string) refuse_strings_as_array(column);
  if (!parts.is_valid) return parts.values;
  return parts.type.kind == ColumnKind::timestamp ? values_or(parts, INT64_MIN)
                                                  : converted(parts, DType::float64).values;
}

DataFrame DataFrame::select(const std::vector<std::string>& columns) const {
  NamedColumns chosen;
  for (const auto& name : columns) chosen.emplace_back(name, column(name));
  return from_columns(chosen);
}

DataFrame DataFrame::drop(const ColumnNames& columns) const {
  std::set<std::string_view> dropped;
  for (const auto& name : columns.all()) {
    if (checked().columns.find(name) == nullptr) refuse_column(name, this->columns());
    dropped.insert(name);
  }
  auto kept = checked().columns.in_order();
  std::erase_if(kept, [&](const auto& named) { return dropped.contains(named.first); });
  return from_columns(kept);
}

DataFrame DataFrame::rename(const std::map<std::string, std::string>& names) const {
  auto renamed = checked().columns.in_order();
  for (auto& [name, values] : renamed) {
    if (const auto found = names.find(name); found != names.end()) name = found->second;
  }
  return from_columns(renamed);
}

DataFrame DataFrame::assign(const std::string& column, const Operand& values) const {
  return assign_column(column, own_array(values));
}

DataFrame DataFrame::assign_column(const std::string& column, const ColumnOperand& values) const {
  auto state = checked();
  if (const auto* whole = std::get_if<Column>(&values.value())) {
    state.set(column, *whole);
  } else {
    const auto* array = std::get_if<Array>(&values.value());
    if (array != nullptr && array->ndim() > 0) require_rows(column, *array, size());
    auto parts = Term(values).parts;
    if (parts.values.ndim() == 0) parts.values = broadcast_to(parts.values, {size()});
    state.set(column, column_of(std::move(parts)));
  }
  DataFrame assigned;
  assigned.state_ = std::make_shared<const State>(std::move(state));
  return assigned;
}

DataFrame with_rows(const DataFrame& frame, const RowMap& map) {
  auto columns = columns_of(frame);
  // Columns often share an array, above all the one that marks missing values.
  std::unordered_map<Expr, Array> mapped;
  const RowMap map_once = [&](const Array& rows) {
    const auto [place, is_new] = mapped.try_emplace(expression_of(rows));
    if (is_new) place->second = map(rows);
    return place->second;
  };
  for (auto& [name, column] : columns) column = with_rows(column, map_once);
  return DataFrame::from_columns(columns);
}

DataFrame DataFrame::head(std::int64_t rows) const {
  return with_rows(*this, [&](const Array& all) { return all[Slice{0, rows_kept(rows, size())}]; });
}

DataFrame DataFrame::tail(std::int64_t rows) const {
  return with_rows(*this, [&](const Array& all) { return all[Slice{size() - rows_kept(rows, size()), size()}]; });
}

DataFrame DataFrame::repartition(std::int64_t npartitions) const {
  return from_columns(checked().columns.in_order(), {.npartitions = npartitions});
}

DataFrame detail::concat_frames(const std::vector<DataFrame>& frames) {
  if (frames.empty()) fail(Errc::invalid_argument, "concat needs a frame");
  struct Pieces {
    Column model;
    std::vector<Column> of_frames;
  };
  NamedColumns joined;
  std::unordered_map<std::string, Pieces> by_name;
  std::vector<Cuts> partitions;
  partitions.reserve(frames.size());
  const auto pad = [&](Pieces& pieces, std::size_t count) {
    while (pieces.of_frames.size() < count)
      pieces.of_frames.push_back(all_missing_like(pieces.model, partitions[pieces.of_frames.size()]));
  };
  for (const auto& frame : frames) {
    const auto columns = columns_of(frame);
    for (const auto& [name, column] : columns) {
      const auto [place, is_new] = by_name.try_emplace(name, Pieces{column, {}});
      if (is_new) joined.emplace_back(name, column);
      pad(place->second, partitions.size());
      place->second.of_frames.push_back(column);
    }
    partitions.push_back(partitions_of(columns[0].second));
  }
  for (auto& [name, column] : joined) {
    auto pieces = std::move(by_name.at(name));
    pad(pieces, frames.size());
    column = concat_columns(pieces.of_frames, fmt::format("concat: column {:?}", name));
  }
  return DataFrame::from_columns(joined);
}

}  // namespace shoal
