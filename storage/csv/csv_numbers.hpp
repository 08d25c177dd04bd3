// What the text of a field looks like.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shoal {

enum class FieldKind {
  missing,
  boolean,
  word,  // anything that is none of the others
  naive_time,
  zoned_time,
  // The numbers.
  integer,
  wide_integer,      // an int64 that float64 would round
  unsigned_integer,  // a uint64 past int64
  huge_integer,
  real,         // 1e5 or inf, without a decimal mark
  point,        // 1.5
  maybe_point,  // 1.500, where the mark may be between thousands
  comma,
  maybe_comma,
  grouped,    // 1,234.5 or 1 234
  decorated,  // (5), 5- or a typographic minus
};

inline constexpr std::size_t field_kinds = static_cast<std::size_t>(FieldKind::decorated) + 1;

inline bool is_number(FieldKind kind) { return kind >= FieldKind::integer; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Of text that has no spaces around it. It is never `missing` or a time.
FieldKind kind_of_text(std::string_view text);

// True and False, in any letter case.
std::optional<bool> bool_of(std::string_view text);
// Correctly rounded. `decimal` is the only mark that the text may have.
std::optional<double> double_of(std::string_view text, char decimal);

// The text without `mark`, in `scratch`, if it begins with groups of digits between such marks, and otherwise the text
// itself. A space also stands for the no-break spaces, and an apostrophe for the typographic one.
std::string_view without_thousands(std::string_view text, char mark, std::string& scratch);

// `lower_case` has only ASCII letters in lower case, and whatever is no letter.
bool equals_in_any_case(std::string_view text, std::string_view lower_case);

}  // namespace shoal
