// The bytes of a file, as UTF-8.
#pragma once

#include "storage/tables/table_file.hpp"

#include <limits>

namespace shoal {

// Text is decoded in windows, and decoding can begin again at the start of any.
struct TextRange {
  std::int64_t file_offset = 0;    // of a window
  std::int64_t skipped_bytes = 0;  // of the text from there
  std::int64_t length_bytes = std::numeric_limits<std::int64_t>::max() / 2;
};

// iconv's name for the encoding, with the byte order that the file's mark gives. It is empty for UTF-8. Throws for an
// unknown encoding, and for a file whose first bytes show that it is compressed, or is not in this encoding.
std::string resolve_encoding(const TableFile& file, std::string_view encoding);

class CsvText {
 public:
  enum class Outcome { more, end, invalid };

  // `encoding` comes from resolve_encoding().
  CsvText(const TableFile& file, std::string encoding, const TextRange& range = {});

  // Appends a window, or the part of it before bytes that are not valid. UTF-8 is not checked here.
  Outcome append_to(std::string& text);
  // Of text that this has given from the start of the file.
  TextRange range_of(std::int64_t text_offset, std::int64_t length_bytes) const;
  const std::string& encoding() const { return encoding_; }

 private:
  struct Window {
    std::int64_t file_offset, text_offset;
  };

  const TableFile* file_;
  std::string encoding_;
  TextRange rest_;
  std::int64_t text_bytes_ = 0;
  std::vector<Window> windows_;
};

}  // namespace shoal
