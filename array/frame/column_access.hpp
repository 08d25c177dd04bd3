#pragma once

#include "array/frame/column_parts.hpp"

namespace shoal {

// The library's way into the public handles of columns.
struct detail::ColumnAccess {
  static auto& parts(auto& column) { return column.parts_; }
  static auto& columns(auto& host_frame) { return host_frame.columns_; }
};

[[noreturn]] void refuse_column(const std::string& name, std::span<const std::string> names);
// For operator[] of a frame.
[[noreturn]] void refuse_strings_as_array(const std::string& name);
// What `make` returns for a column of a frame. An error gets the column's name.
Column naming_errors(const std::string& name, const Column& column, const std::function<Column()>& make);

}  // namespace shoal
