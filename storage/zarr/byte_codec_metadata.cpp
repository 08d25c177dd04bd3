#include "storage/zarr/byte_codec_metadata.hpp"

#include "storage/zarr/json_fields.hpp"

namespace shoal {
namespace {

using namespace json_fields;
using Kind = ByteCodec::Kind;

constexpr std::array<std::string_view, 3> blosc_shuffles{"noshuffle", "shuffle", "bitshuffle"};

int setting(const Json& configuration, std::string_view name, int usual, int least, int most) {
  const auto& value = field(configuration, name);
  if (value.is_null()) return usual;
  // NetCDF's library writes these numbers as text.
  const auto number =
      integer_in(value.is_string() ? Json::parse(value.get<std::string>(), nullptr, false) : value, least, most);
  if (!number) refuse_field(configuration, name, fmt::format("an integer from {} to {}", least, most));
  return static_cast<int>(*number);
}

ByteCodec parse_blosc(const Json& configuration, DType dtype) {
  ByteCodec codec{.kind = Kind::blosc, .level = setting(configuration, "clevel", 5, 0, 9)};
  if (choice_field(configuration, "cname", {"lz4", "lz4hc", "blosclz", "snappy", "zlib", "zstd"}, 0) != 0) {
    codec.compressor = field(configuration, "cname").get<std::string>();
  }
  codec.block_bytes = setting(configuration, "blocksize", 0, 0, INT32_MAX);
  codec.item_bytes = std::max(1, setting(configuration, "typesize", static_cast<int>(itemsize(dtype)), 0, INT32_MAX));
  const auto* named = std::ranges::find(blosc_shuffles, name_in(field(configuration, "shuffle")));
  codec.shuffle = named != blosc_shuffles.end() ? static_cast<int>(named - blosc_shuffles.begin())
                                                : setting(configuration, "shuffle", 1, -1, 2);
  if (codec.shuffle == -1) codec.shuffle = codec.item_bytes == 1 ? 2 : 1;
  return codec;
}

Json configuration_of(const ByteCodec& codec, int format) {
  auto configuration = Json::object();
  if (codec.kind == Kind::blosc) {
    configuration["cname"] = codec.compressor;
    configuration["clevel"] = codec.level;
    configuration["blocksize"] = codec.block_bytes;
    configuration["shuffle"] = format == 2 ? Json(codec.shuffle) : Json(blosc_shuffles.at(codec.shuffle));
    if (format == 3) configuration["typesize"] = codec.item_bytes;
  } else if (codec.kind == Kind::shuffle) {
    configuration["elementsize"] = codec.item_bytes;
  } else if (codec.kind == Kind::crc32c) {
    if (codec.is_at_start) configuration["location"] = "start";
  } else {
    configuration["level"] = codec.level;
    // Older readers of format 2 know no such field.
    if (codec.kind == Kind::zstd && (format == 3 || codec.has_checksum)) configuration["checksum"] = codec.has_checksum;
  }
  return configuration;
}

}  // namespace

// What a compressor writes describes itself, so a field of its configuration that we do not know cannot mislead us.
ByteCodec parse_byte_codec(std::string_view name, const Json& configuration, DType dtype) {
  constexpr std::string_view prefix = "numcodecs.";
  const auto plain = name.substr(name.starts_with(prefix) ? prefix.size() : 0);
  if (plain == "blosc") return parse_blosc(configuration, dtype);
  if (plain == "zstd") {
    return {.kind = Kind::zstd,
            .level = setting(configuration, "level", 0, -131072, 22),
            .has_checksum = field(configuration, "checksum") == true};
  }
  if (plain == "gzip" || plain == "zlib") {
    return {.kind = plain == "gzip" ? Kind::gzip : Kind::zlib, .level = setting(configuration, "level", 1, -1, 9)};
  }
  if (plain == "crc32c") {
    refuse_unknown_fields(configuration, {"id", "location"});
    return {.kind = Kind::crc32c, .is_at_start = choice_field(configuration, "location", {"end", "start"}, 0) == 1};
  }
  if (plain == "shuffle") {
    refuse_unknown_fields(configuration, {"id", "elementsize"});
    const auto size = setting(configuration, "elementsize", 4, 0, INT32_MAX);
    return {.kind = Kind::shuffle, .item_bytes = std::max(1, size)};
  }
  fail(Errc::invalid_argument, "the codec {} is not supported", shown(name));
}

Json format_byte_codec(const ByteCodec& codec, int format) {
  constexpr std::array<std::string_view, 6> names{"zstd", "blosc", "gzip", "zlib", "crc32c", "shuffle"};
  const auto name = names.at(static_cast<std::size_t>(codec.kind));
  auto configuration = configuration_of(codec, format);
  if (format == 2) {
    configuration["id"] = name;
    return configuration;
  }
  const bool is_of_numcodecs = codec.kind == Kind::zlib || codec.kind == Kind::shuffle || codec.is_at_start;
  Json named;
  named["name"] = fmt::format("{}{}", is_of_numcodecs ? "numcodecs." : "", name);
  if (!configuration.empty()) named["configuration"] = std::move(configuration);
  return named;
}

}  // namespace shoal
