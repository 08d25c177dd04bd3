#include "storage/objects/names.hpp"

#include "core/base/fail.hpp"

#include <algorithm>
#include <charconv>

namespace shoal {
namespace {

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

std::string scheme_of(std::string_view location) {
  const auto end = location.find("://");
  if (end == std::string_view::npos || !is_letter(location[0])) return {};
  const auto scheme = location.substr(0, end);
  // The colons are those of fsspec's chains, such as "simplecache::s3://".
  const auto belongs = [](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '-' || c == ':'; };
  return std::ranges::all_of(scheme, belongs) ? lower_case(scheme) : "";
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    if (is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~' ||
        kept.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char value = 0;
    const bool is_escape =
        text[0] == '%' && text.size() > 2 && std::from_chars(&text[1], &text[1] + 2, value, 16).ptr == &text[1] + 2;
    decoded += is_escape ? static_cast<char>(value) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string_view trimmed(std::string_view text, std::string_view blanks) {
  const auto first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string_view take_until(std::string_view& rest, char separator) {
  const auto taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
  return taken;
}

std::optional<std::int64_t> count_in(std::string_view text) {
  std::int64_t count = 0;
  if (text.empty() || !std::ranges::all_of(text, is_digit)) return {};
  if (std::from_chars(text.data(), text.data() + text.size(), count).ec != std::errc()) return {};
  return count;
}

bool is_key(std::string_view key) {
  if (key.empty() || key.ends_with('/') || key.find('\0') != std::string_view::npos) return false;
  while (!key.empty()) {
    const auto name = take_until(key, '/');
    if (name.empty() || name == "." || name == "..") return false;
  }
  return true;
}

void require_key(std::string_view key, std::string_view store) {
  if (!is_key(key)) fail(Errc::invalid_argument, "{:?} is not the name of something inside {}", key, store);
}

std::int64_t version_from(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : bytes) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return std::max<std::int64_t>(1, static_cast<std::int64_t>((hash ^ (hash >> 32)) << 1 >> 1));
}

}  // namespace shoal
