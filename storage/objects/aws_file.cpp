#include "storage/objects/aws_file.hpp"

#include "core/base/fail.hpp"
#include "core/os/descriptor.hpp"
#include "storage/objects/names.hpp"

#include <fcntl.h>

#include <array>

namespace shoal {
namespace {

constexpr std::size_t max_file_bytes = 4 << 20;
constexpr std::size_t max_name_bytes = 256;

// With no byte order mark, and with every line ending in \n. Of UTF-16, which PowerShell writes, only ASCII survives.
std::string plain_text(std::string_view text) {
  const bool is_wide = text.starts_with("\xFF\xFE");
  if (is_wide || text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(is_wide ? 2 : 3);
  std::string plain;
  char last = 0;
  for (std::size_t at = 0; at < text.size(); at += is_wide ? 2 : 1) {
    const char c = is_wide && at + 1 < text.size() && text[at + 1] != 0 ? '?' : text[at];
    if (c != '\n' || last != '\r') plain += c == '\r' ? '\n' : c;
    last = c;
  }
  return plain;
}

// A comment starts a line, or follows a blank.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool may_start = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t' || line[at - 1] == ']';
    if (may_start && (line[at] == '#' || line[at] == ';')) return line.substr(0, at);
  }
  return line;
}

std::string_view unquoted(std::string_view text) {
  text = trimmed(text);
  const bool is_quoted = text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::string section_name(std::string_view text) {
  text = trimmed(text);
  const auto blank = text.find_first_of(" \t");
  if (blank == std::string_view::npos) return std::string(text);
  return fmt::format("{} {}", text.substr(0, blank), unquoted(text.substr(blank)));
}

}  // namespace

AwsFile parse_aws_file(std::string_view text, std::string_view path) {
  const auto plain = plain_text(text);
  AwsFile file;
  AwsSection* section = nullptr;
  // Of the last setting that was not nested.
  std::string outer_name;
  auto outer_indent = std::string_view::npos;
  bool outer_is_empty = false;
  std::string_view rest = plain;
  for (int number = 1; !rest.empty(); ++number) {
    const auto whole = without_comment(take_until(rest, '\n'));
    const auto line = trimmed(whole);
    if (line.empty()) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      section = &file[section_name(line.substr(1, line.size() - 2))];
      outer_indent = std::string_view::npos;
      continue;
    }
    const auto indent = whole.find_first_not_of(" \t");
    const auto sign = line.find_first_of("=:");
    const bool is_indented = outer_indent != std::string_view::npos && indent > outer_indent;
    if (is_indented && sign == std::string_view::npos && !line.starts_with('[')) continue;  // a long value goes on
    if (section == nullptr || sign == 0 || sign > max_name_bytes || line.starts_with('[')) {
      fail(Errc::invalid_argument, "line {} of {:?} is neither a [section] nor a name = value under a section", number,
           path);
    }
    const auto name = lower_case(trimmed(line.substr(0, sign)));
    const auto value = unquoted(line.substr(sign + 1));
    if (is_indented && outer_is_empty) {
      (*section)[fmt::format("{}.{}", outer_name, name)] = value;
      continue;
    }
    (*section)[name] = value;
    outer_name = name;
    outer_indent = indent;
    outer_is_empty = value.empty();
  }
  return file;
}

AwsFile read_aws_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) return {};
  std::string text;
  for (std::array<char, 4096> block{}; text.size() <= max_file_bytes;) {
    const auto got = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()));
    if (got < 0) fail(Errc::io, "cannot read {:?}: {}", path, errno_text());
    if (got == 0) return parse_aws_file(text, path);
    text.append(block.data(), got);
  }
  fail(Errc::invalid_argument, "{:?} is too large: it may have at most {} bytes", path, max_file_bytes);
}

}  // namespace shoal
