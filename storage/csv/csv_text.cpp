#include "storage/csv/csv_text.hpp"

#include "storage/csv/csv_rows.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

// The C library's. GNU libiconv's <iconv.h>, which conda puts first on the path, would rename them to its own.
extern "C" {
void* iconv_open(const char* to, const char* from);
std::size_t iconv(void* converter, char** in, std::size_t* in_bytes, char** out, std::size_t* out_bytes);
int iconv_close(void* converter);
}

namespace shoal {
namespace {

using namespace std::string_view_literals;
using Converter = std::unique_ptr<void, decltype([](void* converter) { iconv_close(converter); })>;

constexpr auto signatures = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\x1f\x8b", "compressed with gzip"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd"},
    {"\xfd\x37zXZ", "compressed with xz"},
    {"\x04\x22\x4d\x18", "compressed with lz4"},
    {"BZh91AY", "compressed with bzip2"},
    {"PK\x03\x04", "a zip archive, or an Excel workbook"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook"},
    {"PAR1\x15", "a Parquet file"},
});

// UTF-32's marks begin as UTF-16's do, so they come first.
constexpr auto byte_order_marks = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\xff\xfe\0\0"sv, "utf-32le"},
    {"\0\0\xfe\xff"sv, "utf-32be"},
    {"\xff\xfe", "utf-16le"},
    {"\xfe\xff", "utf-16be"},
    {"\xef\xbb\xbf", "utf-8"},
});

// Null if iconv does not know the name.
Converter converter_from(const std::string& encoding) {
  auto* converter = iconv_open("UTF-8", encoding.c_str());
  return Converter(reinterpret_cast<std::intptr_t>(converter) == -1 ? nullptr : converter);
}

std::string plain_name(std::string_view encoding) {
  std::string name;
  for (const char c : encoding) {
    if (c != '-' && c != '_') name += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return name == "utf8sig" ? "utf8" : name;
}

void read_at(const TableFile& file, std::int64_t offset, std::int64_t size_bytes, std::string& text) {
  if (size_bytes == 0) return;
  const ByteRange range{offset, size_bytes};
  file.read({&range, 1}, [&](std::size_t, std::span<const std::byte> bytes) {
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
}

struct Decoded {
  std::int64_t used_bytes;
  bool is_valid;
};

// A character that the end of the bytes cuts in two is left over.
Decoded decode(const std::string& encoding, std::string& bytes, std::string& text) {
  const auto converter = converter_from(encoding);
  if (!converter) fail(Errc::unavailable, "this machine's iconv does not have the encoding {:?}", encoding);
  auto* in = bytes.data();
  auto in_bytes = bytes.size();
  auto out_bytes = 4 * bytes.size() + 16;
  const auto start = text.size();
  text.resize(start + out_bytes);
  auto* out = text.data() + start;
  const bool is_valid =
      iconv(converter.get(), &in, &in_bytes, &out, &out_bytes) != static_cast<std::size_t>(-1) || errno != EILSEQ;
  iconv(converter.get(), nullptr, nullptr, &out, &out_bytes);
  text.resize(text.size() - out_bytes);
  return {in - bytes.data(), is_valid};
}

}  // namespace

std::string resolve_encoding(const TableFile& file, std::string_view encoding) {
  std::string start;
  read_at(file, 0, std::min<std::int64_t>(file.size_bytes, 8), start);
  if (start.starts_with("BZh") && start.size() > 3) start[3] = '9';  // its level
  for (const auto& [signature, what] : signatures) {
    if (start.starts_with(signature)) {
      fail(Errc::invalid_argument, "it is {}, and read_csv reads only plain text; unpack or convert it first", what);
    }
  }
  const auto name = plain_name(encoding);
  for (const auto& [mark, marked] : byte_order_marks) {
    if (!start.starts_with(mark)) continue;
    const auto family = marked.substr(0, 6);
    if (name != plain_name(marked) && name != plain_name(family)) {
      refuse_line(1, "the file begins with a byte order mark of {0}, not {1:?}; set encoding='{0}'", family, encoding);
    }
    return std::string(name == "utf8" ? "" : marked);
  }
  if (name == "utf8") return {};
  if (name == "utf16" || name == "utf32") return name + "le";
  if (name.starts_with("iso2022") || name.starts_with("csiso2022") || name.starts_with("utf7")) {
    fail(Errc::invalid_argument, "the encoding {:?} has shift states, so it cannot be read in blocks", encoding);
  }
  // After a slash, iconv would take orders such as to skip what is not valid.
  if (!name.empty() && name.find('/') == std::string::npos) {
    for (const auto& spelling : {std::string(encoding), name}) {
      if (converter_from(spelling)) return spelling;
    }
  }
  fail(Errc::invalid_argument, "the encoding {:?} is unknown; `iconv -l` lists those that there are", encoding);
}

CsvText::CsvText(const TableFile& file, std::string encoding, const TextRange& range)
    : file_(&file), encoding_(std::move(encoding)), rest_(range) {}

CsvText::Outcome CsvText::append_to(std::string& text) {
  const std::int64_t window_bytes = file_->store->folder() ? 1 << 20 : 8 << 20;
  auto size_bytes = std::min(window_bytes, file_->size_bytes - rest_.file_offset);
  const auto start = text.size();
  bool is_valid = true;
  if (encoding_.empty()) {
    size_bytes = std::min(size_bytes, rest_.length_bytes);
    read_at(*file_, rest_.file_offset, size_bytes, text);
  } else {
    windows_.push_back({rest_.file_offset, text_bytes_});
    std::string bytes;
    read_at(*file_, rest_.file_offset, size_bytes, bytes);
    const auto decoded = decode(encoding_, bytes, text);
    is_valid = decoded.is_valid && (decoded.used_bytes > 0 || size_bytes == 0);
    size_bytes = decoded.used_bytes;
  }
  rest_.file_offset += size_bytes;
  const auto skipped = std::min<std::int64_t>(rest_.skipped_bytes, text.size() - start);
  text.erase(start, skipped);
  rest_.skipped_bytes -= skipped;
  const auto kept = std::min<std::int64_t>(rest_.length_bytes, text.size() - start);
  text.resize(start + kept);
  rest_.length_bytes -= kept;
  text_bytes_ += kept;
  if (rest_.length_bytes == 0 || rest_.file_offset == file_->size_bytes) return Outcome::end;
  return is_valid ? Outcome::more : Outcome::invalid;
}

TextRange CsvText::range_of(std::int64_t text_offset, std::int64_t length_bytes) const {
  if (encoding_.empty()) return {text_offset, 0, length_bytes};
  const auto& window = *std::prev(std::ranges::upper_bound(windows_, text_offset, {}, &Window::text_offset));
  return {window.file_offset, text_offset - window.text_offset, length_bytes};
}

}  // namespace shoal
