#include "storage/npy/npy_header.hpp"

#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <set>

namespace shoal {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

char kind_letter(DTypeKind kind) {
  switch (kind) {
    case DTypeKind::boolean:
      return 'b';
    case DTypeKind::unsigned_integer:
      return 'u';
    case DTypeKind::signed_integer:
      return 'i';
    case DTypeKind::floating:
      return 'f';
    case DTypeKind::complex:
      return 'c';
  }
  __builtin_unreachable();
}

std::string type_code(DType dtype) { return fmt::format("{}{}", kind_letter(info(dtype).kind), itemsize(dtype)); }

// NumPy's other spellings of each type code, with the sizes that C's types have on 64-bit Linux.
struct Spellings {
  std::string_view code;
  std::string_view letters;  // each may follow a byte order
  std::array<std::string_view, 6> names;
};
constexpr auto other_spellings = std::to_array<Spellings>({
    {"b1", "?", {"bool", "bool_"}},
    {"i1", "b", {"int8", "byte"}},
    {"i2", "h", {"int16", "short"}},
    {"i4", "i", {"int32", "intc"}},
    {"i8", "lqnp", {"int64", "int", "int_", "intp", "long", "longlong"}},
    {"u1", "B", {"uint8", "ubyte"}},
    {"u2", "H", {"uint16", "ushort"}},
    {"u4", "I", {"uint32", "uintc"}},
    {"u8", "LQNP", {"uint64", "uint", "uintp", "ulong", "ulonglong"}},
    {"f2", "e", {"float16", "half"}},
    {"f4", "f", {"float32", "single"}},
    {"f8", "d", {"float64", "float", "double"}},
    {"c8", "F", {"complex64", "csingle"}},
    {"c16", "D", {"complex128", "complex", "cdouble"}},
});

std::string_view type_code_in(std::string_view described) {
  const auto bare = described.substr(described.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const auto& [code, letters, names] : other_spellings) {
    if (bare.size() == 1 && letters.find(bare) != std::string_view::npos) return code;
    if (!described.empty() && std::ranges::count(names, described) > 0) return code;
  }
  return bare;
}

// The Python literals that a header is made of.
class LiteralReader {
 public:
  explicit LiteralReader(std::string_view text) : rest_(text) {}

  bool take(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) malformed();
  }

  // Python joins strings that follow each other. Read that way, triple quotes come out right too.
  std::string string() {
    auto quote = opening_quote();
    if (quote.empty()) malformed();
    std::string text;
    for (; !quote.empty(); quote = opening_quote()) {
      const auto part = rest_.substr(0, rest_.find(quote));
      text += part;
      rest_.remove_prefix(part.size());
      expect(quote);
    }
    return text;
  }

  bool boolean() { return take("True") || (expect("False"), false); }

  Dims tuple() {
    Dims values;
    expect("(");
    items(")", [&] {
      take("+");
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), values.emplace_back());
      if (error != std::errc()) malformed();
      rest_.remove_prefix(end - rest_.data());
      take("L");  // Python 2 wrote these
    });
    return values;
  }

  // Reads items with commas between them, and perhaps one after, up to `closer`.
  void items(std::string_view closer, const auto& read_one) {
    while (!take(closer)) {
      read_one();
      if (!take(",")) return expect(closer);
    }
  }

  [[noreturn]] void malformed() const {
    fail(Errc::invalid_argument, "its header is malformed at {:?}", rest_.substr(0, 20));
  }

 private:
  void skip_blanks() {
    const auto skip_to = [this](std::size_t at) { rest_.remove_prefix(std::min(at, rest_.size())); };
    for (;; skip_to(rest_.find('\n'))) {
      skip_to(rest_.find_first_not_of(" \t\f\r\n"));
      if (!rest_.starts_with('#')) return;
    }
  }

  // Empty if no string starts here. Python 2 wrote a u before some.
  std::string_view opening_quote() {
    skip_blanks();
    const std::size_t prefix = rest_.find_first_of("uUrR") == 0 ? 1 : 0;
    if (rest_.find_first_of("'\"") != prefix) return {};
    const auto quote = rest_.substr(prefix, 1);
    rest_.remove_prefix(prefix + 1);
    return quote;
  }

  std::string_view rest_;
};

void read_dtype(LiteralReader& reader, NpyHeader& header) {
  if (reader.take("[")) fail(Errc::invalid_argument, "it has a structured dtype, which shoal does not support");
  const auto described = reader.string();
  const auto code = type_code_in(described);
  header.big_endian = described.starts_with('>');
  for (const auto& row : dtype_table) {
    header.dtype = row.dtype;
    if (code == type_code(header.dtype)) return;
  }
  fail(Errc::invalid_argument,
       "its dtype {:?} is not supported; shoal has bool, integers, and floats and complex numbers of up to 64 bits a "
       "part",
       described);
}

}  // namespace

NpyHeader parse_npy_header(std::string_view start) {
  if (start.starts_with("PK")) fail(Errc::invalid_argument, "it is a zip archive; open_npz reads a member of a .npz");
  if (start.substr(0, magic.size()) != magic.substr(0, start.size()))
    fail(Errc::invalid_argument, "it is not a .npy file");
  const auto require = [&](std::size_t size) {
    if (start.size() < size) fail(Errc::invalid_argument, "it is truncated: it ends inside its header");
  };
  require(12);
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) fail(Errc::invalid_argument, "its format version {} is not one of 1 to 3", version);
  const std::size_t text_start = version == 1 ? 10 : 12;
  std::size_t text_bytes = 0;
  std::memcpy(&text_bytes, &start[8], text_start - 8);
  if (text_start + text_bytes > max_npy_header_bytes)
    fail(Errc::invalid_argument, "its header is over the limit of 64 KiB");
  require(text_start + text_bytes);

  NpyHeader header{.data_offset = static_cast<std::int64_t>(text_start + text_bytes)};
  LiteralReader reader(start.substr(text_start, text_bytes));
  std::set<std::string> keys;
  reader.expect("{");
  reader.items("}", [&] {
    const auto& key = *keys.insert(reader.string()).first;
    reader.expect(":");
    if (key == "descr") {
      read_dtype(reader, header);
    } else if (key == "fortran_order") {
      header.fortran_order = reader.boolean();
    } else if (key == "shape") {
      header.shape = checked_dims(reader.tuple());
    } else {
      fail(Errc::invalid_argument, "its header has the unknown key {:?}", key);
    }
  });
  if (keys.size() != 3) fail(Errc::invalid_argument, "its header lacks one of descr, fortran_order and shape");
  return header;
}

std::string format_npy_header(DType dtype, const Dims& shape) {
  if (dtype == DType::bfloat16)
    fail(Errc::invalid_argument, "a .npy file cannot hold bfloat16; astype(DType::float32) keeps every value");
  auto text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                          itemsize(dtype) == 1 ? '|' : '<', type_code(dtype), to_string(shape));
  // The data starts at a multiple of 64 bytes.
  text.append(63 - (10 + text.size()) % 64, ' ').push_back('\n');
  return std::string(magic) +
         std::string{1, 0, static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)} + text;
}

}  // namespace shoal
