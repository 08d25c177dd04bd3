// Metadata and codecs, without a store. Python's tests compare them with zarr-python.
#include "storage/zarr/byte_codecs.hpp"
#include "storage/zarr/cell_codec.hpp"
#include "storage/zarr/fill_value.hpp"
#include "tests/support/errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

namespace shoal {
namespace {

using Stored = std::vector<std::byte>;

const std::string little = R"({"name":"bytes","configuration":{"endian":"little"}})";
const std::string big = R"({"name":"bytes","configuration":{"endian":"big"}})";

std::string transpose(const std::string& order) {
  return R"({"name":"transpose","configuration":{"order":)" + order + "}}";
}

std::string sharded(const std::string& chunk, const std::string& codecs, const std::string& location = "end",
                    const std::string& index = little + R"(,"crc32c")") {
  return fmt::format(R"({{"name":"sharding_indexed","configuration":{{"chunk_shape":{},"codecs":[{}],)"
                     R"("index_location":"{}","index_codecs":[{}]}}}})",
                     chunk, codecs, location, index);
}

// Of two fields with one name, the later counts.
std::string format_3(const std::string& changes = R"("attributes":{})") {
  return R"({"zarr_format":3,"node_type":"array","shape":[8,12,4],"data_type":"uint16","fill_value":7,)"
         R"("chunk_grid":{"name":"regular","configuration":{"chunk_shape":[4,6,2]}},)"
         R"("chunk_key_encoding":{"name":"default"},"codecs":[)" +
         little + "]," + changes + "}";
}

std::string format_2(const std::string& changes) {
  return R"({"zarr_format":2,"shape":[8,12,4],"chunks":[4,6,2],"dtype":"<u2","fill_value":7,"order":"C",)"
         R"("compressor":null,"filters":null,)" +
         changes + "}";
}

ZarrArray with_codecs(const std::string& codecs) { return parse_zarr_array(format_3(R"("codecs":[)" + codecs + "]")); }

std::uint64_t fill_bits(const std::string& dtype, const std::string& value) {
  const auto array = parse_zarr_array(format_3(fmt::format(R"("data_type":"{}","fill_value":{})", dtype, value)));
  CHECK(parse_zarr_array(format_zarr_array(array)).fill == array.fill);
  std::uint64_t bits = 0;
  std::memcpy(&bits, array.fill.data(), sizeof bits);
  return bits;
}

// A box whose elements count up from `first`.
struct Values {
  Box box;
  std::vector<std::uint16_t> items;

  explicit Values(Box of, std::uint16_t first = 1000) : box(std::move(of)), items(product(box.shape)) {
    std::iota(items.begin(), items.end(), first);
  }
  HostBox host() { return {reinterpret_cast<std::byte*>(items.data()), box, 2}; }
};

const Box cell{{4, 6, 2}, {4, 6, 2}};

Stored encoded(const ZarrArray& array, Values values = Values(cell)) {
  const auto stored = encode_cell(array, cell, values.host());
  REQUIRE(stored.has_value());
  return {stored->data(), stored->data() + stored->size()};
}

std::vector<std::uint16_t> decoded(const ZarrArray& array, const Stored& stored, const Box& part = cell) {
  Values into(part, 0);
  decode_cell(array, cell, stored, part, into.host());
  return into.items;
}

Stored compressed(const ZarrArray& array, std::span<const std::byte> bytes) {
  const auto stored = encode_bytes(array.codecs.byte_codecs, {bytes});
  return {stored.data(), stored.data() + stored.size()};
}

const std::vector<std::string> pipelines{
    little,
    big + R"(,"zstd")",
    little + R"(,{"name":"blosc","configuration":{"cname":"zstd","shuffle":"bitshuffle"}},"crc32c")",
    little + R"(,"crc32c","gzip",{"name":"numcodecs.crc32c","configuration":{"location":"start"}})",
    big + R"(,{"name":"numcodecs.shuffle","configuration":{"elementsize":2}},"numcodecs.zlib")",
    transpose("[1,2,0]") + "," + transpose("[0,2,1]") + "," + big,
    sharded("[2,3,1]", little + R"(,"zstd")"),
    sharded("[2,2,2]", big, "start", transpose("[3,1,0,2]") + "," + big),
    transpose("[2,0,1]") + "," + sharded("[1,2,3]", transpose("[1,0,2]") + "," + little) + R"(,"gzip")",
    sharded("[4,3,2]", transpose("[1,2,0]") + "," + sharded("[1,2,2]", little + R"(,"blosc")", "start")),
};

}  // namespace

TEST_CASE("a Zarr fill value is read in every spelling, and survives writing") {
  CHECK(fill_bits("bool", "true") == 1);
  CHECK(fill_bits("int8", "-128") == 0x80);
  CHECK(fill_bits("int32", "-0.0") == 0);
  CHECK(fill_bits("int64", R"("-9223372036854775808")") == std::uint64_t{1} << 63);
  CHECK(fill_bits("uint64", "18446744073709551615") == UINT64_MAX);
  CHECK(fill_bits("float16", R"("NaN")") == 0x7e00);
  CHECK(fill_bits("bfloat16", "1") == 0x3f80);
  CHECK(fill_bits("float32", R"("0x7f800001")") == 0x7f800001);
  CHECK(fill_bits("float32", "-Infinity") == 0xff800000);
  CHECK(fill_bits("float64", "-0.0") == std::uint64_t{1} << 63);
  CHECK(fill_bits("complex64", R"([1E0,"Infinity"])") == 0x7f8000003f800000);
  for (const auto* value : {"128", "-129", "1.5", "NaN", R"("NaN")", "null", "[1,2]", "1e30"}) {
    CHECK_FAILS(invalid_argument, "a value of int8", fill_bits("int8", value));
  }
  CHECK_FAILS(invalid_argument, "a value of bool", fill_bits("bool", "2"));
  CHECK_FAILS(invalid_argument, "a value of float32", fill_bits("float32", R"("0x7fc0")"));
}

TEST_CASE("the keys of a Zarr array follow its encoding, also without axes") {
  const auto key = [](const std::string& metadata, const Dims& index) {
    return parse_zarr_array(metadata).key_at(index);
  };
  CHECK(key(format_3(), {1, 10, 0}) == "c/1/10/0");
  CHECK(key(format_3(R"("chunk_key_encoding":{"name":"default","configuration":{"separator":"."}})"), {1, 2, 0}) ==
        "c.1.2.0");
  CHECK(key(format_3(R"("chunk_key_encoding":"v2")"), {1, 2, 0}) == "1.2.0");
  CHECK(key(format_2(R"("dimension_separator":"/")"), {0, 2, 0}) == "0/2/0");
  CHECK(key(format_2(R"("shape":[],"chunks":[])"), {}) == "0");
  CHECK(key(format_3(R"("shape":[],"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[]}})"), {}) == "c");
}

TEST_CASE("Zarr attributes keep Python's NaN, and give the value that xarray masks") {
  const std::string attributes = R"({"NaN \" NaN":[NaN,Infinity,-Infinity,0.0,"\u001b"]})";
  CHECK(parse_zarr_array(format_3(R"("attributes":)" + attributes)).attributes == attributes);
  CHECK_FAILS(invalid_argument, "not valid JSON", parse_zarr_array(format_3(R"("attributes":{"a":1NaN})")));

  const auto named =
      parse_zarr_array(format_2(R"("dtype":">i2","fill_value":-9)"), R"({"_ARRAY_DIMENSIONS":["t","y","x"]})");
  CHECK(named.dimension_names == std::vector<std::string>{"t", "y", "x"});
  CHECK(format_zarr_attributes(named) == R"({"_ARRAY_DIMENSIONS":["t","y","x"]})");
  CHECK(attributes_with_mask(named) == R"({"_FillValue":-9})");
  CHECK(attributes_with_mask(parse_zarr_array(format_2(R"("fill_value":null)"))) == "{}");
  CHECK(attributes_with_mask(parse_zarr_array(format_3())) == "{}");
  const auto coded = format_3(R"("data_type":"float32","attributes":{"_FillValue":"AAAAAICHw8A="})");
  CHECK(attributes_with_mask(parse_zarr_array(coded)) == R"({"_FillValue":-9999.0})");
}

TEST_CASE("Zarr metadata that shoal does not support, or that is past a limit, is refused by name") {
  const auto grid = [](const std::string& shape) {
    return R"("chunk_grid":{"name":"regular","configuration":{"chunk_shape":)" + shape + "}}";
  };
  const auto codecs = [](const std::string& list) { return format_3(R"("codecs":[)" + list + "]"); };
  const auto wrap = [](const std::string& inner) { return sharded("[4,6,2]", inner); };
  const std::vector<std::pair<std::string, std::string>> refusals{
      {format_3(R"("data_type":"string")"), R"(dtype "string")"},
      {format_2(R"("dtype":"<M8[ns]")"), R"(dtype "<M8[ns]")"},
      {format_2(R"("dtype":"|u2")"), R"(dtype "|u2")"},
      {format_2(R"("filters":[{"id":"delta"}])"), R"(codec "delta")"},
      {format_2(R"("compressor":{"id":"bz2\u001b"})"), R"(codec "bz2\u001b")"},
      {format_3(R"("offset":{"by":1})"), R"(field "offset")"},
      {format_3(R"("storage_transformers":[{"name":"x"}])"), "storage transformers"},
      {format_3(R"("chunk_grid":{"name":"rectilinear"})"), R"(chunk grid "rectilinear")"},
      {format_3(R"("chunk_key_encoding":"fanout")"), "fanout"},
      {format_3(R"("zarr_format":4)"), "2 or 3"},
      {format_3(R"("shape":[8,-1,4])"), "a list of lengths"},
      {format_3(R"("shape":[4294967296,4294967296,4])"), "2^59"},
      {format_3(grid("[4,0,2]")), "3 lengths above zero"},
      {format_3(grid("[4,6]")), "3 lengths above zero"},
      {format_3(grid("[65536,65536,1]")), "limit of 4 GiB"},
      {format_3(grid("[65536,65536,1]") + R"(,"codecs":[)" + sharded("[1,1,1]", little) + "]"), "more chunks than"},
      {format_3(R"("attributes":{"a":)" + std::string(100'000, '[')), "nested deeper"},
      {codecs(R"("bytes")"), R"("endian" is missing)"},
      {codecs(R"("zstd",)" + little), "comes before"},
      {codecs(little + "," + big), "comes after"},
      {codecs(transpose("[0,1,2]")), R"(a list with "bytes")"},
      {codecs(transpose("[0,1,1]") + "," + little), "an order of 3 axes"},
      {codecs(sharded("[3,3,1]", little)), "divides"},
      {codecs(sharded("[2,3,1]", little, "end", little + R"(,"gzip")")), "fixed size"},
      {codecs(wrap(wrap(wrap(wrap(wrap(little)))))), "shards are nested deeper"},
  };
  for (const auto& refusal : refusals) CHECK_FAILS(invalid_argument, refusal.second, parse_zarr_array(refusal.first));
  CHECK(parse_zarr_array(format_3(R"("offset":{"must_understand":false})")).shape == Dims{8, 12, 4});
}

TEST_CASE("Zarr chunks and shards are laid out as the specification says") {
  const auto word = [](const Stored& stored, std::size_t offset, std::size_t size) {
    std::uint64_t value = 0;
    std::memcpy(&value, &stored.at(offset), size);
    return value;
  };
  CHECK(word(encoded(with_codecs(big)), 0, 2) == 0xe803);
  // The last stored axis is the array's first, whose stride is 12.
  CHECK(word(encoded(with_codecs(transpose("[1,2,0]") + "," + little)), 2, 2) == 1012);
  CHECK(word(compressed(with_codecs(little + R"(,"crc32c")"), std::as_bytes(std::span("123456789", 9))), 9, 4) ==
        0xe3069283);

  const auto shard = encoded(with_codecs(sharded("[2,6,2]", little, "start", little)), Values({{6, 6, 2}, {2, 6, 2}}));
  CHECK(shard.size() == 32 + 48);
  CHECK((word(shard, 0, 8) & word(shard, 8, 8)) == UINT64_MAX);
  CHECK(word(shard, 16, 8) == 32);
  CHECK(word(shard, 24, 8) == 48);
}

TEST_CASE("every list of Zarr codecs gives back any part of what it was given, and fills the rest") {
  for (const auto& pipeline : pipelines) {
    INFO(pipeline);
    const auto array = with_codecs(pipeline);
    const auto rewritten = parse_zarr_array(format_zarr_array(array));
    CHECK(decoded(rewritten, encoded(array)) == Values(cell).items);

    Values given({{5, 0, 0}, {2, 10, 4}});
    const Box part{{4, 7, 3}, {3, 4, 1}};
    Values wanted(part);
    std::ranges::fill(wanted.items, 7);
    copy_part(given.host(), wanted.host(), intersection(part, given.box));
    CHECK(decoded(array, encoded(array, given), part) == wanted.items);

    std::ranges::fill(given.items, 7);
    CHECK_FALSE(encode_cell(array, cell, given.host()).has_value());
  }
}

TEST_CASE("a Zarr chunk may be several frames, but never holds more or less than its shape") {
  Values values(cell);
  const auto bytes = std::as_bytes(std::span(values.items));
  for (const std::string codec : {"zstd", "gzip", "zlib", "blosc"}) {
    INFO(codec);
    const auto array = with_codecs(fmt::format(R"({},"{}")", little, codec));
    auto frames = compressed(array, bytes.first(30));
    CHECK_FAILS(io, "truncated: it holds 30 bytes", decoded(array, frames));
    CHECK_FAILS(io, "more than the 96 bytes", decoded(array, compressed(array, Stored(1 << 20))));
    if (codec == "blosc") continue;
    std::ranges::copy(compressed(array, bytes.subspan(30)), std::back_inserter(frames));
    CHECK(decoded(array, frames) == values.items);
  }
}

TEST_CASE("a Zarr chunk that is cut anywhere is an error, and so is a changed bit under a checksum") {
  for (const auto& pipeline : pipelines) {
    INFO(pipeline);
    const auto array = with_codecs(pipeline);
    const auto stored = encoded(array);
    for (std::ptrdiff_t size = 0; size < std::ssize(stored); size += 1 + size / 16) {
      CHECK_FAILS(io, "truncated", decoded(array, Stored(stored.begin(), stored.begin() + size)));
    }
  }
  const auto array = with_codecs(sharded("[2,6,2]", little + R"(,"crc32c")"));
  const auto changed_at = [&](std::size_t offset) {
    auto stored = encoded(array);
    stored.at(offset) ^= std::byte{1};
    return stored;
  };
  CHECK_FAILS(io, "its chunk (1, 0, 0): its crc32c checksum does not match", decoded(array, changed_at(60)));
  CHECK_FAILS(io, "the index of the shard: its crc32c checksum", decoded(array, changed_at(110)));
  CHECK(decoded(array, changed_at(60), {cell.start, {1, 1, 1}}) == std::vector<std::uint16_t>{1000});
}

TEST_CASE("randomly damaged Zarr metadata and chunks are read or refused") {
  std::mt19937 random(20);  // NOLINT(*-random-generator-seed)
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    const auto array = with_codecs(pipelines[round % pipelines.size()]);
    auto stored = encoded(array);
    auto text = format_zarr_array(array);
    stored[random() % stored.size()] = static_cast<std::byte>(random());
    if (round % 3 == 0) text[text.find_first_of("0123456789", random() % (text.size() - 2))] = "012346"[random() % 6];
    try {
      const auto damaged = parse_zarr_array(text);
      if (damaged.cell == array.cell && damaged.dtype == array.dtype) decoded(damaged, stored);
    } catch (const Error& error) {
      REQUIRE((error.code() == Errc::io || error.code() == Errc::invalid_argument));
      ++refused;
    }
  }
  CHECK(refused > 300);
}

}  // namespace shoal
