#include "storage/npy/npy_header.hpp"

#include "tests/support/errors.hpp"

#include <random>

namespace shoal {
namespace {

std::string header(char version, const std::string& text) {
  auto bytes = std::string("\x93NUMPY") + version + '\0' + static_cast<char>(text.size()) + '\0';
  return bytes.append(version == 1 ? 0 : 2, '\0') + text;
}

}  // namespace

TEST_CASE("a .npy header is read in every version and spelling") {
  for (const char version : {'\1', '\2', '\3'}) {
    const auto bytes = header(version, "{\"shape\":(3L, 4L),'fortran_order': True ,'descr':'>u2'}  \n");
    const auto parsed = parse_npy_header(bytes + "data");
    CHECK(parsed.dtype == DType::uint16);
    CHECK(parsed.big_endian);
    CHECK(parsed.fortran_order);
    CHECK(parsed.shape == Dims{3, 4});
    CHECK(parsed.data_offset == std::ssize(bytes));
  }
  for (const auto& shape : {Dims{}, Dims{0}, Dims(32, 2)}) {
    const auto bytes = format_npy_header(DType::boolean, shape);
    CHECK(bytes.size() % 64 == 0);
    CHECK(parse_npy_header(bytes).shape == shape);
  }
}

TEST_CASE("a .npy header may spell its dtype and its strings in the other ways that NumPy reads") {
  const auto with = [](const std::string& descr) {
    return parse_npy_header(
        header(1, "{u'descr': " + descr + ", U\"fortran_order\": False, r'shape': (+2,)} # made by me"));
  };
  using enum DType;
  const std::vector<std::pair<std::string, DType>> spellings{
      {"u'<f8'", float64}, {"'<d'", float64}, {"'float64'", float64}, {"'double'", float64}, {"'float'", float64},
      {"'f'", float32},    {"'?'", boolean},  {"'|?'", boolean},      {"'bool'", boolean},   {"'b1'", boolean},
      {"'b'", int8},       {"'B'", uint8},    {"'=h'", int16},        {"'ushort'", uint16},  {"'i'", int32},
      {"'I'", uint32},     {"'<l'", int64},   {"'Q'", uint64},        {"'''<i2'''", int16},  {"'<' \"u4\"", uint32}};
  for (const auto& [descr, dtype] : spellings) {
    INFO(descr);
    CHECK(with(descr).dtype == dtype);
    CHECK_FALSE(with(descr).big_endian);
  }
  for (int i = 0; i <= static_cast<int>(float64); ++i)
    CHECK(with("'" + std::string(to_string(DType{i})) + "'").dtype == DType{i});
  CHECK(with("'e'").dtype == float16);
  CHECK(with("'<c8'").dtype == complex64);
  CHECK(with("'complex'").dtype == complex128);
  CHECK(with("'>d'").big_endian);
  for (const auto* descr : {"''", "'<'", "'G'", "'g'", "'bfloat16'", "'u'", "'d8'", "'<float64'"})
    CHECK_FAILS(invalid_argument, "is not supported", with(descr));
  CHECK_FAILS(invalid_argument, "malformed", with("b'<f8'"));
}

TEST_CASE("a .npy header that cannot be read says why") {
  const auto with = [](const std::string& descr, const std::string& shape) {
    return parse_npy_header(header(1, "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}"));
  };
  CHECK_FAILS(invalid_argument, "\"<c32\" is not supported", with("'<c32'", "()"));
  CHECK_FAILS(invalid_argument, "structured", with("[('a', '<f8')]", "()"));
  CHECK_FAILS(invalid_argument, "negative", with("'<f8'", "(-1,)"));
  CHECK_FAILS(invalid_argument, "malformed", with("'<f8'", "(1.5,)"));
  CHECK_FAILS(invalid_argument, "version 4", parse_npy_header(header(4, "{}")));
  CHECK_FAILS(invalid_argument, "lacks", parse_npy_header(header(1, "{}")));
  CHECK_FAILS(invalid_argument, ".npz", parse_npy_header("PK\3\4"));
  CHECK_FAILS(invalid_argument, "not a .npy file", parse_npy_header("1,2,3\n"));
  CHECK_FAILS(invalid_argument, "truncated", parse_npy_header(format_npy_header(DType::int8, {1}).substr(0, 40)));
}

TEST_CASE("a damaged .npy header parses or throws") {
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 5000; ++i) {
    auto bytes = format_npy_header(DType::float32, {12, 34});
    bytes[random() % 72] = static_cast<char>(random());
    try {
      parse_npy_header(bytes);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 4000);
}

}  // namespace shoal
