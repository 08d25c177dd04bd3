#include "array/frame/column_access.hpp"
#include "core/ir/dtype_table.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <map>

namespace shoal {

struct detail::HostColumns {
  std::vector<std::string> names;
  std::map<std::string, HostColumn> by_name;
};

namespace {

const detail::HostColumns& checked(const HostFrame& frame) {
  const auto& columns = detail::ColumnAccess::columns(frame);
  if (!columns) fail(Errc::invalid_argument, "this HostFrame is an empty handle");
  return *columns;
}

const Dictionary& dictionary_of(const HostColumn& column) {
  const auto& parts = parts_of(column);
  if (parts.type.kind != ColumnKind::string)
    fail(Errc::invalid_argument, "a column of {} has no strings", to_string(parts.type));
  return parts.dictionary.get();
}

template <class T>
HostArray each_row(std::int64_t rows, const auto& value_at) {
  auto memory = allocate_host(rows * std::int64_t{sizeof(T)});
  auto* values = reinterpret_cast<T*>(memory.get());
  for (std::int64_t row = 0; row < rows; ++row) values[row] = value_at(row);
  return detail::HostAccess::host_array({{rows}, dtype_of<T>, std::move(memory)});
}

template <class T>
HostArray where_nan(const HostArray& numbers) {
  const auto values = numbers.values<T>();
  return each_row<bool>(numbers.size(), [&](std::int64_t row) {
    if constexpr (detail::ComplexNumber<T>) {
      return std::isnan(values[row].real()) || std::isnan(values[row].imag());
    } else {
      return std::isnan(static_cast<double>(values[row]));
    }
  });
}

template <class T>
HostArray valid_or(std::span<const T> values, const HostArray& validity, T missing) {
  const auto is_valid = validity.values<bool>();
  return each_row<T>(validity.size(), [&](std::int64_t row) { return is_valid[row] ? values[row] : missing; });
}

}  // namespace

const HostColumnParts& parts_of(const HostColumn& column) {
  const auto& parts = detail::ColumnAccess::parts(column);
  if (!parts) fail(Errc::invalid_argument, "this HostColumn is an empty handle");
  return *parts;
}

ColumnType HostColumn::type() const { return parts_of(*this).type; }
std::int64_t HostColumn::size() const { return parts_of(*this).values.size(); }
HostArray HostColumn::values() const { return parts_of(*this).values; }

HostArray HostColumn::isna() const {
  const auto& parts = parts_of(*this);
  if (parts.is_valid)
    return each_row<bool>(size(), [is_valid = parts.is_valid->values<bool>()](auto row) { return !is_valid[row]; });
  if (parts.type.kind == ColumnKind::string)
    return each_row<bool>(size(), [codes = parts.values.values<std::int32_t>()](auto row) { return codes[row] < 0; });
  switch (parts.values.dtype()) {
    case DType::float16:
      return where_nan<Float16>(parts.values);
    case DType::bfloat16:
      return where_nan<BFloat16>(parts.values);
    case DType::float32:
      return where_nan<float>(parts.values);
    case DType::float64:
      return where_nan<double>(parts.values);
    case DType::complex64:
      return where_nan<std::complex<float>>(parts.values);
    case DType::complex128:
      return where_nan<std::complex<double>>(parts.values);
    default:
      return each_row<bool>(size(), [](auto /*row*/) { return false; });
  }
}

std::vector<std::optional<std::string>> HostColumn::strings() const {
  const auto& texts = dictionary_of(*this);
  std::vector<std::optional<std::string>> rows(size());
  for (auto row = rows.begin(); const auto code : parts_->values.values<std::int32_t>()) {
    if (code >= 0) row->emplace(texts[code]);
    ++row;
  }
  return rows;
}

std::vector<std::string> HostColumn::dictionary() const {
  const auto& texts = dictionary_of(*this);
  std::vector<std::string> all(texts.size());
  for (std::int32_t code = 0; code < texts.size(); ++code) all[code] = texts[code];
  return all;
}

HostFrame host_frame_of(const std::vector<std::pair<std::string, HostColumnParts>>& columns) {
  if (columns.empty()) fail(Errc::invalid_argument, "a frame needs a column");
  auto all = std::make_shared<detail::HostColumns>();
  for (const auto& [name, parts] : columns) {
    auto& own = detail::ColumnAccess::parts(all->by_name[name]);
    if (own) fail(Errc::invalid_argument, "two columns are named {:?}", name);
    own = std::make_shared<const HostColumnParts>(parts);
    all->names.push_back(name);
  }
  HostFrame frame;
  detail::ColumnAccess::columns(frame) = std::move(all);
  return frame;
}

std::vector<std::string> HostFrame::columns() const { return checked(*this).names; }
std::int64_t HostFrame::size() const { return checked(*this).by_name.begin()->second.size(); }

HostColumn HostFrame::column(const std::string& name) const {
  const auto found = checked(*this).by_name.find(name);
  if (found == columns_->by_name.end()) refuse_column(name, columns_->names);
  return found->second;
}

HostArray HostFrame::operator[](const std::string& column) const {
  const auto found = this->column(column);
  const auto& parts = parts_of(found);
  if (parts.type.kind == ColumnKind::string) refuse_strings_as_array(column);
  if (!parts.is_valid) return parts.values;
  if (parts.type.kind == ColumnKind::timestamp)
    return valid_or<std::int64_t>(parts.values.values<std::int64_t>(), *parts.is_valid, INT64_MIN);
  return valid_or<double>(parts.values.to_vector<double>(), *parts.is_valid, NAN);
}

}  // namespace shoal
