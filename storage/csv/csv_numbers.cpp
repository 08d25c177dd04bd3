#include "storage/csv/csv_numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>

namespace shoal {
namespace {

std::size_t sign_bytes(std::string_view text) { return text.starts_with('-') || text.starts_with('+') ? 1 : 0; }

std::size_t digits_at(std::string_view text, std::size_t start) {
  auto end = start;
  while (end < text.size() && is_digit(text[end])) ++end;
  return end - start;
}

// Zero if the text does not begin with the mark.
std::size_t mark_bytes(std::string_view text, char mark) {
  if (text.starts_with(mark)) return 1;
  if (mark == ' ' && text.starts_with("\u00a0")) return 2;
  if (mark == ' ' && (text.starts_with("\u202f") || text.starts_with("\u2009"))) return 3;
  return mark == '\'' && text.starts_with("\u2019") ? 3 : 0;
}

FieldKind kind_of_integer(std::string_view digits, bool is_negative) {
  if (digits.size() < 16) return FieldKind::integer;
  std::uint64_t size = 0;
  if (std::from_chars(digits.begin(), digits.end(), size).ec != std::errc()) return FieldKind::huge_integer;
  constexpr auto top = std::uint64_t{1} << 63;
  if (size < top && static_cast<std::uint64_t>(static_cast<double>(size)) == size) return FieldKind::integer;
  if (size < top || (is_negative && size == top)) return FieldKind::wide_integer;
  return is_negative ? FieldKind::huge_integer : FieldKind::unsigned_integer;
}

FieldKind kind_of_plain(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(sign_bytes(text));
  const auto whole = digits_at(text, 0);
  if (whole == text.size()) return whole == 0 ? FieldKind::word : kind_of_integer(text, is_negative);
  const char mark = text[whole];
  const bool has_mark = mark == '.' || mark == ',';
  const auto fraction = has_mark ? digits_at(text, whole + 1) : 0;
  if (whole + fraction == 0) {
    return equals_in_any_case(text, "inf") || equals_in_any_case(text, "infinity") ? FieldKind::real : FieldKind::word;
  }
  auto exponent = text.substr(whole + (has_mark ? 1 : 0) + fraction);
  if (exponent.empty()) {
    if (fraction == 3 && whole >= 1 && whole <= 3 && text[0] != '0') {
      return mark == '.' ? FieldKind::maybe_point : FieldKind::maybe_comma;
    }
  } else {
    if (exponent[0] != 'e' && exponent[0] != 'E') return FieldKind::word;
    exponent.remove_prefix(1 + sign_bytes(exponent.substr(1)));
    if (exponent.empty() || digits_at(exponent, 0) != exponent.size()) return FieldKind::word;
  }
  if (!has_mark) return FieldKind::real;
  return mark == '.' ? FieldKind::point : FieldKind::comma;
}

FieldKind kind_of_grouped(std::string_view text) {
  const auto kind = kind_of_plain(text);
  if (kind != FieldKind::word) return kind;
  if (const auto group = digits_at(text, sign_bytes(text)); group == 0 || group > 3) return kind;
  std::string scratch;
  for (const char mark : {',', '.', ' ', '\''}) {
    const auto plain = without_thousands(text, mark, scratch);
    if (plain.size() < text.size() && kind_of_plain(plain) != FieldKind::word) return FieldKind::grouped;
  }
  return FieldKind::word;
}

}  // namespace

FieldKind kind_of_text(std::string_view text) {
  if (const auto kind = kind_of_grouped(text); kind != FieldKind::word) return kind;
  if (bool_of(text)) return FieldKind::boolean;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
  } else if (text.starts_with("\u2212") || text.starts_with("\u2013")) {
    text.remove_prefix(3);
  } else if (text.ends_with('-')) {
    text.remove_suffix(1);
  } else {
    return FieldKind::word;
  }
  return kind_of_grouped(text) == FieldKind::word ? FieldKind::word : FieldKind::decorated;
}

std::optional<bool> bool_of(std::string_view text) {
  if (equals_in_any_case(text, "true")) return true;
  if (equals_in_any_case(text, "false")) return false;
  return {};
}

std::optional<double> double_of(std::string_view text, char decimal) {
  if (decimal != '.') {
    if (text.find('.') != std::string_view::npos) return {};
    std::string with_point(text);
    std::ranges::replace(with_point, decimal, '.');
    return double_of(with_point, '.');
  }
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || error == std::errc::invalid_argument) return {};
  if (error == std::errc()) return value;
  const auto exponent = text.find_first_of("eE");
  const bool is_tiny =
      exponent == std::string_view::npos ? text.find('.') < text.find_first_of("123456789") : text[exponent + 1] == '-';
  value = is_tiny ? 0 : std::numeric_limits<double>::infinity();
  return text.starts_with('-') ? -value : value;
}

std::string_view without_thousands(std::string_view text, char mark, std::string& scratch) {
  const auto start = sign_bytes(text);
  auto group = digits_at(text, start);
  auto end = start + group;
  if (group == 0 || group > 3 || text[start] == '0' || mark_bytes(text.substr(end), mark) == 0) return text;
  scratch = text.substr(0, end);
  while (const auto skipped = mark_bytes(text.substr(end), mark)) {
    group = digits_at(text, end + skipped);
    if (group != 3 && (group != 2 || mark != ',')) return text;  // India has groups of two before the last
    scratch += text.substr(end + skipped, group);
    end += skipped + group;
  }
  return group == 3 ? std::string_view(scratch += text.substr(end)) : text;
}

bool equals_in_any_case(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case,
                            [](char c, char lower) { return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == lower; });
}

}  // namespace shoal
