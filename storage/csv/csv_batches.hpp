// From a piece of text to the fields of its rows.
#pragma once

#include "storage/csv/csv_arrow.hpp"
#include "storage/csv/csv_pieces.hpp"

#include <algorithm>

namespace shoal {

// How the rows of one file are read.
struct CsvFormat {
  CsvDialect dialect{};
  std::string encoding{};  // from resolve_encoding()
  std::int64_t width = 1;  // the fields of a row
  bool is_ragged = false;
  bool keeps_blank_rows = false;

  // A piece of this size has enough rows to outweigh the work for each column.
  std::int64_t piece_bytes() const { return std::clamp<std::int64_t>(width << 10, 1 << 19, 16 << 20); }
};

struct CsvBatch {
  std::span<const CsvRow> rows;
  const FieldsOf& fields_of;
};

// Throws for a row that has the wrong number of fields. `on_blank`, if there is one, gets the rows that are left out.
void for_each_batch(const CsvPiece& piece, const CsvFormat& format, const std::function<void(const CsvBatch&)>& use,
                    const std::function<void(const CsvRow&)>& on_blank = {});

// Throws unless it is UTF-8 without a NUL.
void require_text(std::string_view text, std::int64_t first_line);

}  // namespace shoal
