#include "storage/zarr/codec_metadata.hpp"

#include "storage/zarr/axis_order.hpp"
#include "storage/zarr/byte_codec_metadata.hpp"
#include "storage/zarr/json_fields.hpp"
#include "storage/zarr/shard_index.hpp"

namespace shoal {
namespace {

using namespace json_fields;

// What a list of codecs is given to encode.
struct CodecInput {
  Dims shape{};  // in the array's axes
  DType dtype = DType::uint64;
  Dims order{};   // that the transposes before have left
  int depth = 0;  // how many shards are around it
};

ZarrCodecs parse_list(const Json& holder, std::string_view name, CodecInput input);

Dims reversed_axes(std::size_t rank) {
  auto order = all_axes({}, rank);
  std::ranges::reverse(order);
  return order;
}

Dims unless_row_major(const Dims& order) { return std::ranges::is_sorted(order) ? Dims() : order; }

const Json& codec_list(const Json& holder, std::string_view name) {
  const auto& list = field(holder, name);
  if (!list.is_array()) refuse_field(holder, name, "a list");
  if (list.size() > max_zarr_codecs) {
    fail(Errc::invalid_argument, "it has {} codecs, and the limit is {}", list.size(), max_zarr_codecs);
  }
  return list;
}

void check_chunk_size(const Dims& shape, DType dtype) {
  if (product(shape) > max_zarr_chunk_bytes / item_bytes(dtype)) {
    fail(Errc::invalid_argument, "a chunk of shape {} is larger than the limit of {} GiB", to_string(Shape(shape)),
         max_zarr_chunk_bytes >> 30);
  }
}

Dims parse_transpose(const Json& configuration, std::size_t rank) {
  refuse_unknown_fields(configuration, {"order"});
  const auto& given = field(configuration, "order");
  const auto axes = all_axes({}, rank);
  // The drafts of format 3 allowed these two.
  if (given == "C" || given == "F") return given == "C" ? axes : reversed_axes(rank);
  const auto order = lengths_in(given);
  if (!order || order->size() != rank || !std::ranges::is_permutation(*order, axes)) {
    refuse_field(configuration, "order", fmt::format("an order of {} axes", rank));
  }
  return *order;
}

Sharding parse_sharding(const Json& configuration, const CodecInput& input) {
  refuse_unknown_fields(configuration, {"chunk_shape", "codecs", "index_codecs", "index_location"});
  if (input.depth == max_shard_depth) {
    fail(Errc::invalid_argument, "its shards are nested deeper than the limit of {}", max_shard_depth);
  }
  const auto given = shape_field(configuration, "chunk_shape");
  const auto shard = in_order(input.shape, input.order);
  if (!std::ranges::equal(shard, given, [](auto whole, auto part) { return part > 0 && whole % part == 0; })) {
    refuse_field(configuration, "chunk_shape", fmt::format("a shape that divides {}", to_string(Shape(shard))));
  }
  Sharding sharding{.chunk = in_order(given, inverse_order(input.order))};
  if (product(shard) / product(given) > max_chunks_in_shard) {
    fail(Errc::invalid_argument, "a shard has more chunks than the limit of {}", max_chunks_in_shard);
  }
  sharding.is_index_at_start = choice_field(configuration, "index_location", {"end", "start"}, 0) == 1;
  sharding.codecs = parse_list(configuration, "codecs", {sharding.chunk, input.dtype, input.order, input.depth + 1});

  const CodecInput index{.shape = shard_index_shape(input.shape, sharding.chunk, input.order),
                         .depth = input.depth + 1};
  sharding.index_codecs = parse_list(configuration, "index_codecs", index);
  const auto keeps_size = [](const ByteCodec& codec) {
    return codec.kind == ByteCodec::Kind::crc32c || codec.kind == ByteCodec::Kind::shuffle;
  };
  if (sharding.index_codecs.sharding || !std::ranges::all_of(sharding.index_codecs.byte_codecs, keeps_size)) {
    refuse_field(configuration, "index_codecs", "codecs that give a fixed size");
  }
  return sharding;
}

ZarrCodecs parse_list(const Json& holder, std::string_view name, CodecInput input) {
  const auto rank = input.shape.size();
  ZarrCodecs codecs;
  bool has_bytes = false;
  for (const auto& item : codec_list(holder, name)) {
    const auto codec = name_in(item);
    const auto& configuration = configuration_in(item);
    const bool takes_bytes = codec != "transpose" && codec != "bytes" && codec != "sharding_indexed";
    if (takes_bytes) codecs.byte_codecs.push_back(parse_byte_codec(codec, configuration, input.dtype));
    if (takes_bytes != has_bytes) {
      fail(Errc::invalid_argument, "the codec {:?} comes {} the values have become bytes", codec,
           has_bytes ? "after" : "before");
    }
    if (codec == "transpose") {
      input.order = unless_row_major(in_order(all_axes(input.order, rank), parse_transpose(configuration, rank)));
    } else if (codec == "bytes") {
      refuse_unknown_fields(configuration, {"endian"});
      const auto usual = item_bytes(input.dtype) == 1 ? std::optional(0) : std::nullopt;
      codecs.is_big_endian = choice_field(configuration, "endian", {"little", "big"}, usual) == 1;
    } else if (codec == "sharding_indexed") {
      codecs.sharding = std::make_shared<Sharding>(parse_sharding(configuration, input));
    }
    has_bytes = codec != "transpose";
  }
  if (!has_bytes) refuse_field(holder, name, R"(a list with "bytes" or "sharding_indexed")");
  if (input.depth > 0 || !codecs.is_read_in_ranges()) check_chunk_size(input.shape, input.dtype);
  codecs.order = input.order;
  return codecs;
}

Json named(std::string_view name, Json configuration) {
  Json codec;
  codec["name"] = name;
  codec["configuration"] = std::move(configuration);
  return codec;
}

Json format_list(const ZarrCodecs& codecs, std::size_t rank, const Dims& order_before) {
  auto list = Json::array();
  const auto transpose = in_order(inverse_order(all_axes(order_before, rank)), codecs.order);
  if (!std::ranges::is_sorted(transpose)) list.push_back(named("transpose", {{"order", list_of(transpose)}}));
  if (const auto& sharding = codecs.sharding) {
    Json configuration;
    configuration["chunk_shape"] = list_of(in_order(sharding->chunk, codecs.order));
    configuration["codecs"] = format_list(sharding->codecs, rank, codecs.order);
    configuration["index_codecs"] = format_list(sharding->index_codecs, rank + 1, {});
    configuration["index_location"] = sharding->is_index_at_start ? "start" : "end";
    list.push_back(named("sharding_indexed", std::move(configuration)));
  } else {
    list.push_back(named("bytes", {{"endian", codecs.is_big_endian ? "big" : "little"}}));
  }
  for (const auto& codec : codecs.byte_codecs) list.push_back(format_byte_codec(codec, 3));
  return list;
}

}  // namespace

ZarrCodecs parse_codecs(const Json& metadata, const ZarrArray& array) {
  if (array.format == 3) return parse_list(metadata, "codecs", {array.cell, array.dtype});

  check_chunk_size(array.cell, array.dtype);
  ZarrCodecs codecs;
  if (choice_field(metadata, "order", {"C", "F"}) == 1)
    codecs.order = unless_row_major(reversed_axes(array.cell.size()));
  const auto add = [&](const Json& codec) {
    if (!codec.is_object()) fail(Errc::invalid_argument, "the codec {} is not a JSON object", shown(codec));
    codecs.byte_codecs.push_back(parse_byte_codec(name_in(codec, "id"), codec, array.dtype));
  };
  if (!field(metadata, "filters").is_null()) std::ranges::for_each(codec_list(metadata, "filters"), add);
  // Without this field, compressed bytes could pass for values.
  if (!metadata.contains("compressor")) refuse_field(metadata, "compressor", "a codec or null");
  if (!field(metadata, "compressor").is_null()) add(field(metadata, "compressor"));
  return codecs;
}

void format_codecs(const ZarrArray& array, Json& metadata) {
  const auto& codecs = array.codecs;
  if (array.format == 3) {
    metadata["codecs"] = format_list(codecs, array.cell.size(), {});
    return;
  }
  if (codecs.sharding) fail(Errc::invalid_argument, "Zarr format 2 has no shards");
  const bool is_row_major = std::ranges::is_sorted(codecs.order);
  if (!is_row_major && codecs.order != reversed_axes(array.cell.size())) {
    fail(Errc::invalid_argument, "Zarr format 2 has only C and Fortran order");
  }
  metadata["order"] = is_row_major ? "C" : "F";
  metadata["filters"] = nullptr;
  metadata["compressor"] = nullptr;
  for (const auto& codec : codecs.byte_codecs) {
    if (&codec == &codecs.byte_codecs.back()) {
      metadata["compressor"] = format_byte_codec(codec, 2);
    } else {
      metadata["filters"].push_back(format_byte_codec(codec, 2));
    }
  }
}

}  // namespace shoal
