#include "client/arrays/zarr_layout.hpp"

#include "core/base/fail.hpp"
#include "core/ir/scalar_value.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace shoal {
namespace {

constexpr std::int64_t max_default_chunk_bytes = 8 << 20;
constexpr std::int64_t max_blosc_bytes = INT32_MAX - 16;

struct Compressor {
  std::string_view name;
  ByteCodec::Kind kind;
  int lowest_level, usual_level, highest_level;
};

constexpr auto compressors = std::to_array<Compressor>({{"zstd", ByteCodec::Kind::zstd, -131072, 1, 22},
                                                        {"gzip", ByteCodec::Kind::gzip, 0, 1, 9},
                                                        {"zlib", ByteCodec::Kind::zlib, 0, 1, 9},
                                                        {"blosc", ByteCodec::Kind::blosc, 0, 5, 9}});
constexpr auto blosc_compressors = std::to_array<std::string_view>({"lz4", "lz4hc", "blosclz", "zlib", "zstd"});

ByteCodec compressor_of(const ZarrOptions& options, DType dtype) {
  std::string_view name = options.compressor;
  ByteCodec codec;
  if (constexpr std::string_view prefix = "blosc:";
      name.starts_with(prefix) && std::ranges::count(blosc_compressors, name.substr(prefix.size())) > 0) {
    codec.compressor = name.substr(prefix.size());
    name = "blosc";
  }
  const auto* known = std::ranges::find(compressors, name, &Compressor::name);
  if (known == compressors.end()) {
    fail(Errc::invalid_argument,
         "there is no compressor {:?}; use zstd, gzip, zlib, none, blosc, or blosc: and one of lz4, lz4hc, blosclz, "
         "zlib and zstd",
         name);
  }
  codec.kind = known->kind;
  codec.level = options.level.value_or(known->usual_level);
  if (codec.level < known->lowest_level || codec.level > known->highest_level) {
    fail(Errc::invalid_argument, "the levels of {} go from {} to {}, and {} is none of them", name, known->lowest_level,
         known->highest_level, codec.level);
  }
  if (codec.kind == ByteCodec::Kind::blosc) codec.item_bytes = item_bytes(dtype);
  return codec;
}

ZarrCodecs chunk_codecs(const ZarrOptions& options, DType dtype, std::size_t rank) {
  ZarrCodecs codecs{.is_big_endian = options.big_endian};
  if (options.fortran_order && rank > 1) {
    for (auto axis = rank; axis-- > 0;) codecs.order.push_back(static_cast<std::int64_t>(axis));
  }
  if (options.compressor != "none") {
    codecs.byte_codecs.push_back(compressor_of(options, dtype));
  } else if (options.level) {
    fail(Errc::invalid_argument, "a level needs a compressor");
  }
  if (options.checksum) codecs.byte_codecs.push_back({.kind = ByteCodec::Kind::crc32c});
  return codecs;
}

Dims given_lengths(std::string_view what, const Shape& given, const Dims& shape) {
  if (given.size() != shape.size()) {
    fail(Errc::invalid_argument, "{} {} do not suit shape {}", what, to_string(given), to_string(shape));
  }
  Dims lengths(given.begin(), given.end());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (lengths[axis] == -1) lengths[axis] = std::max<std::int64_t>(shape[axis], 1);
    if (lengths[axis] < 1) {
      fail(Errc::invalid_argument, "the lengths of {} must be positive, or -1 for a whole axis, not {}", what,
           to_string(given));
    }
  }
  return lengths;
}

double elements_in(const Dims& lengths) {
  double elements = 1;
  for (const auto length : lengths) elements *= static_cast<double>(length);
  return elements;
}

// With a `shard`, they divide it.
Dims default_chunk(DType dtype, const Grid& grid, const Dims& shard) {
  Dims lengths;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    const auto own = std::max<std::int64_t>(grid[axis].longest(), 1);
    lengths.push_back(shard.empty() || shard[axis] % own == 0 ? own : shard[axis]);
  }
  while (elements_in(lengths) * static_cast<double>(item_bytes(dtype)) > max_default_chunk_bytes) {
    // Halving an odd length moves the borders of the array's own chunks, so a somewhat shorter axis comes first.
    Dims merits;
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
      const bool is_even = lengths[axis] % 2 == 0;
      const bool is_free = is_even || (shard.empty() && grid[axis].count() == 1);
      merits.push_back(is_free ? lengths[axis] - 1 : shard.empty() ? lengths[axis] / 8 : 0);
    }
    const auto best = std::ranges::max_element(merits);
    if (*best == 0 && !shard.empty()) break;
    auto& halved = *best == 0 ? *std::ranges::max_element(lengths) : lengths[best - merits.begin()];
    halved = ceil_div(halved, 2);
  }
  return lengths;
}

void set_fill(ZarrArray& array, Scalar value) {
  if (!fits(value, array.dtype)) {
    fail(Errc::invalid_argument, "the fill value {} does not fit {}", to_string(value), to_string(array.dtype));
  }
  const auto bits = scalar_bits(value, array.dtype);
  std::memcpy(array.fill.data(), &bits, sizeof bits);
  if (array.dtype != DType::complex128) return;
  const auto imaginary = imaginary_part(value);
  std::memcpy(&array.fill[sizeof bits], &imaginary, sizeof imaginary);
}

// The borders of an axis's chunks, each moved to the nearest border of an object, and counted in objects.
Dims nearest_borders(const Cuts& own, std::int64_t start, std::int64_t cell) {
  const auto end = ceil_div(start + own.length(), cell);
  Dims borders{start / cell};
  for (std::int64_t chunk = 1; chunk < own.count(); ++chunk) {
    const auto border = (start + own.start(chunk) + cell / 2) / cell;
    if (border > borders.back() && border < end) borders.push_back(border);
  }
  borders.push_back(end);
  return borders;
}

// Splits each run of objects between two borders evenly, into runs of at most `longest`.
Cuts cuts_at(const Dims& borders, std::int64_t longest, std::int64_t start, std::int64_t length, std::int64_t cell) {
  Dims bounds;
  for (std::size_t run = 0; run + 1 < borders.size(); ++run) {
    const auto count = borders[run + 1] - borders[run];
    const auto step = ceil_div(count, ceil_div(count, longest));
    for (auto border = borders[run]; border < borders[run + 1]; border += step) {
      bounds.push_back(std::max<std::int64_t>(border * cell - start, 0));
    }
  }
  bounds.push_back(length);
  return Cuts(std::move(bounds));
}

}  // namespace

ZarrArray zarr_layout(DType dtype, const Grid& grid, int format, const ZarrOptions& options) {
  if (dtype == DType::bfloat16) {
    fail(Errc::invalid_argument, "Zarr {} cannot hold bfloat16; convert the array to float32, which keeps every value",
         format);
  }
  ZarrArray array{.format = format,
                  .shape = shape_of(grid),
                  .dtype = dtype,
                  .codecs = chunk_codecs(options, dtype, grid.size()),
                  .has_key_prefix = format == 3,
                  .key_separator = format == 3 ? '/' : '.',
                  .dimension_names = options.dimension_names,
                  .attributes = options.attributes};
  set_fill(array, options.fill_value);
  if (!array.dimension_names.empty() && array.dimension_names.size() != grid.size()) {
    fail(Errc::invalid_argument, "{} dimension names do not suit shape {}", array.dimension_names.size(),
         to_string(array.shape));
  }
  const auto shard = options.shards.empty() ? Dims() : given_lengths("shards", options.shards, array.shape);
  array.cell =
      options.chunks.empty() ? default_chunk(dtype, grid, shard) : given_lengths("chunks", options.chunks, array.shape);
  // A worker would find this out only after the old array in an object store is gone.
  if (options.compressor.starts_with("blosc") &&
      elements_in(array.cell) * static_cast<double>(item_bytes(dtype)) > max_blosc_bytes) {
    fail(Errc::invalid_argument, "blosc takes less than 2 GiB, and chunks {} have more", to_string(array.cell));
  }
  if (shard.empty()) return array;

  if (format != 3) fail(Errc::invalid_argument, "shards need format 3");
  for (std::size_t axis = 0; axis < shard.size(); ++axis) {
    if (shard[axis] % array.cell[axis] == 0) continue;
    fail(Errc::invalid_argument, "shards {} are not whole multiples of chunks {}", to_string(shard),
         to_string(array.cell));
  }
  const Sharding sharding{.chunk = std::exchange(array.cell, shard), .codecs = std::move(array.codecs)};
  array.codecs = {.sharding = std::make_shared<const Sharding>(sharding)};
  return array;
}

Grid writing_grid(const Grid& own, const Dims& start, const Dims& cell) {
  std::vector<Dims> borders;
  Dims longest(own.size());  // of a task, in objects
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    const auto& along = borders.emplace_back(nearest_borders(own[axis], start[axis], cell[axis]));
    for (std::size_t run = 1; run < along.size(); ++run)
      longest[axis] = std::max(longest[axis], along[run] - along[run - 1]);
  }
  // Objects that are longer than the chunks along one axis make a task larger, so it shrinks along the others.
  const auto is_too_large = [&, most = 2 * static_cast<double>(largest_chunk(own))] {
    Dims lengths;
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      lengths.push_back(std::min(longest[axis] * cell[axis], own[axis].length()));
    }
    return elements_in(lengths) > most;
  };
  Grid grid;
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    while (longest[axis] > 1 && is_too_large()) longest[axis] = ceil_div(longest[axis], 2);
    grid.push_back(cuts_at(borders[axis], longest[axis], start[axis], own[axis].length(), cell[axis]));
  }
  return grid;
}

}  // namespace shoal
