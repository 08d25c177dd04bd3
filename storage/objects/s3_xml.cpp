#include "storage/objects/s3_xml.hpp"

#include "core/os/shared_library.hpp"
#include "storage/objects/http_dates.hpp"
#include "storage/objects/names.hpp"

#include <fmt/format.h>

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace shoal {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t max_path_bytes = 512;

// Gets the path of an element that has ended, such as "/Error/Code", and its text after its last child.
using VisitElement = std::function<void(std::string_view path, std::string& text)>;

void append_utf8(std::string& text, std::uint32_t code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<std::uint32_t, 4> first_bits{0x00, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(first_bits.at(more) | code >> (6 * more));
  for (int left = more; left-- > 0;) text += static_cast<char>(0x80 | (code >> (6 * left) & 0x3f));
}

// `name` is what stands between & and ;.
bool append_entity(std::string& text, std::string_view name) {
  constexpr std::array<std::pair<std::string_view, char>, 5> named{
      {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}}};
  for (const auto& [known, character] : named) {
    if (name != known) continue;
    text += character;
    return true;
  }
  if (!name.starts_with('#')) return false;
  const bool is_hex = name.starts_with("#x");
  name.remove_prefix(is_hex ? 2 : 1);
  std::uint32_t code = 0;
  const auto* end = std::from_chars(name.data(), name.data() + name.size(), code, is_hex ? 16 : 10).ptr;
  if (end != name.data() + name.size() || code == 0 || code > 0x10ffff) return false;
  append_utf8(text, code);
  return true;
}

// Removes the text from `start` to `end`, and gives what lay between them.
std::optional<std::string_view> take_between(std::string_view& rest, std::string_view start, std::string_view end) {
  const auto at = rest.find(end, start.size());
  if (at == npos) return {};
  const auto inside = rest.substr(start.size(), at - start.size());
  rest.remove_prefix(at + end.size());
  return inside;
}

// False unless the first element is whole. Attributes are passed over, and a document type is refused.
bool visit_elements(std::string_view xml, const VisitElement& visit) {
  std::string path;
  std::string text;
  while (!xml.empty()) {
    const auto plain = std::min(xml.size(), xml.find_first_of("<&"));
    text += xml.substr(0, plain);
    xml.remove_prefix(plain);
    if (xml.starts_with('&')) {
      const auto name = take_between(xml, "&", ";");
      if (!name || !append_entity(text, *name)) return false;
    } else if (xml.starts_with("<![CDATA[")) {
      const auto data = take_between(xml, "<![CDATA[", "]]>");
      if (!data) return false;
      text += *data;
    } else if (xml.starts_with("<!--") || xml.starts_with("<?")) {
      if (!(xml[1] == '?' ? take_between(xml, "<?", "?>") : take_between(xml, "<!--", "-->"))) return false;
    } else {
      const auto tag = take_between(xml, "<", ">");
      if (!tag || tag->starts_with('!')) return false;
      const bool is_end = tag->starts_with('/');
      auto name = tag->substr(is_end ? 1 : 0);
      name = name.substr(0, name.find_first_of(" \t\r\n/"));
      name.remove_prefix(name.find(':') + 1);
      if (name.empty() || path.size() + name.size() > max_path_bytes) return false;
      if (!is_end) {
        path.append("/").append(name);
        text.clear();
        if (!tag->ends_with('/')) continue;
      }
      const auto last = path.rfind('/');
      if (last == npos || std::string_view(path).substr(last + 1) != name) return false;
      visit(path, text);
      if (last == 0) return true;
      path.resize(last);
      text.clear();
    }
  }
  return false;
}

// S3 escapes keys as a form does, where a plus stands for a space.
void unescape(std::string& key) {
  std::ranges::replace(key, '+', ' ');
  key = percent_decoded(key);
}

// The CRC-32 in base64.
std::string checksum_of(std::string_view text) {
  static auto* const crc32 = SharedLibrary("libdeflate.so.0").find<decltype(libdeflate_crc32)>("libdeflate_crc32");
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const auto bits = std::uint64_t{crc32(0, text.data(), text.size())} << 4;
  std::string encoded;
  for (int shift = 30; shift >= 0; shift -= 6) encoded += digits[bits >> shift & 63];
  return encoded + "==";
}

}  // namespace

std::optional<ListingPage> parse_listing_page(std::string_view xml) {
  constexpr std::string_view root = "/ListBucketResult";
  ListingPage page;
  ListedObject object;
  bool is_valid = true;
  bool is_truncated = false;
  bool is_escaped = false;
  const bool is_whole = visit_elements(xml, [&](std::string_view path, std::string& text) {
    is_valid = is_valid && path.starts_with(root);
    if (!is_valid) return;
    path.remove_prefix(root.size());
    if (path == "/Contents/Key") object.key = text;
    if (path == "/Contents/ETag" && !text.empty()) object.stamp.version = version_of_tag(text);
    if (path == "/Contents/LastModified") object.stamp.changed_ns = listed_time_ns(trimmed(text));
    if (path == "/Contents/Size") object.stamp.size_bytes = count_in(trimmed(text)).value_or(-1);
    if (path == "/Contents") {
      is_valid = !object.key.empty() && object.stamp.size_bytes >= 0;
      if (object.stamp.version == 0) object.stamp.version = version_without_tag(object.stamp);
      page.objects.push_back(std::exchange(object, {}));
    }
    if (path == "/CommonPrefixes/Prefix") page.folders.push_back(text);
    if (path == "/IsTruncated") is_truncated = lower_case(trimmed(text)) != "false";
    if (path == "/NextContinuationToken") page.next_token = text;
    if (path == "/EncodingType") is_escaped = trimmed(text) == "url";
  });
  if (!is_whole || !is_valid || (is_truncated && page.next_token.empty())) return {};
  if (!is_truncated) page.next_token.clear();
  if (is_escaped) {
    for (auto& listed : page.objects) unescape(listed.key);
    std::ranges::for_each(page.folders, unescape);
  }
  return page;
}

S3Error parse_s3_error(std::string_view xml) {
  S3Error error;
  visit_elements(xml, [&](std::string_view path, std::string& text) {
    const bool is_word = text.size() < 64 && percent_encoded(text) == text;
    if (is_word && path == "/Error/Code") error.code = text;
    if (is_word && path == "/Error/Region") error.region = text;
  });
  return error;
}

EraseDocument erase_document(std::span<const std::string> keys) {
  std::string xml = R"(<Delete xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><Quiet>true</Quiet>)";
  for (const auto& key : keys) {
    xml += "<Object><Key>";
    for (const unsigned char c : key) {
      if (c <= ' ' || c == '&' || c == '<' || c == '>') {
        xml += fmt::format("&#{:d};", c);
      } else {
        xml += static_cast<char>(c);
      }
    }
    xml += "</Key></Object>";
  }
  xml += "</Delete>";
  auto checksum = checksum_of(xml);
  return {std::move(xml), std::move(checksum)};
}

bool confirms_erasure(std::string_view xml) {
  bool has_failed = false;
  const bool is_whole = visit_elements(xml, [&](std::string_view path, std::string& /*text*/) {
    has_failed = has_failed || (path != "/DeleteResult" && !path.starts_with("/DeleteResult/Deleted"));
  });
  return is_whole && !has_failed;
}

std::int64_t version_of_tag(std::string_view entity_tag) {
  if (entity_tag.starts_with("W/")) entity_tag.remove_prefix(2);
  return version_from(trimmed(entity_tag, "\" \t\r\n"));
}

std::int64_t version_without_tag(const ObjectStamp& stamp) {
  return version_from(std::to_string(stamp.changed_ns) + " " + std::to_string(stamp.size_bytes));
}

}  // namespace shoal
