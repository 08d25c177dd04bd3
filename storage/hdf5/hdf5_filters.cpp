#include "storage/hdf5/hdf5_filters.hpp"

#include "core/base/fail.hpp"
#include "storage/zarr/byte_codecs.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace shoal {
namespace {

// As The HDF Group has registered them.
enum FilterId { deflate = 1, shuffle = 2, fletcher32 = 3, blosc = 32001, zstd = 32015 };

constexpr auto filter_names = std::to_array<std::pair<int, std::string_view>>({{deflate, "deflate"},
                                                                               {shuffle, "shuffle"},
                                                                               {fletcher32, "fletcher32"},
                                                                               {4, "szip"},
                                                                               {5, "nbit"},
                                                                               {6, "scaleoffset"},
                                                                               {307, "bzip2"},
                                                                               {32000, "lzf"},
                                                                               {blosc, "blosc"},
                                                                               {32004, "lz4"},
                                                                               {32008, "bitshuffle"},
                                                                               {zstd, "zstd"}});

constexpr std::size_t checksum_bytes = 4;

std::optional<ByteCodec::Kind> compressor_of(const Hdf5Filter& filter) {
  if (filter.id == deflate) return ByteCodec::Kind::zlib;
  if (filter.id == blosc) return ByteCodec::Kind::blosc;
  if (filter.id == zstd) return ByteCodec::Kind::zstd;
  return {};
}

// Fletcher's two sums of big-endian 16-bit words, modulo 65535.
std::array<std::uint64_t, 2> fletcher_sums(std::span<const std::byte> bytes) {
  constexpr std::size_t block_bytes = 1 << 20;  // too few to overflow the sums
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  while (!bytes.empty()) {
    const auto block = bytes.first(std::min(bytes.size(), block_bytes));
    for (std::size_t at = 0; at < block.size(); at += 2) {
      first +=
          static_cast<unsigned>(block[at]) << 8 | (at + 1 < block.size() ? static_cast<unsigned>(block[at + 1]) : 0);
      second += first;
    }
    first %= 65535;
    second %= 65535;
    bytes = bytes.subspan(block.size());
  }
  return {first, second};
}

std::span<const std::byte> without_checksum(std::span<const std::byte> bytes) {
  if (bytes.size() < checksum_bytes) fail(Errc::io, "it is truncated: it has no room for its checksum");
  const auto checked = bytes.first(bytes.size() - checksum_bytes);
  std::array<std::uint16_t, 2> stored{};
  std::memcpy(stored.data(), &bytes[checked.size()], checksum_bytes);
  const auto sums = fletcher_sums(checked);
  const auto matches = [&](std::uint64_t first, std::uint64_t second) {
    return sums == std::array{first % 65535, second % 65535};
  };
  // Before release 1.6.3, HDF5 swapped the bytes of each sum.
  if (!matches(stored[0], stored[1]) && !matches(__builtin_bswap16(stored[0]), __builtin_bswap16(stored[1])))
    fail(Errc::io, "its checksum (Fletcher-32) is wrong");
  return checked;
}

CodedBytes decode(const ByteCodec& codec, std::span<const std::byte> bytes, std::size_t size_bytes, std::byte* place) {
  return decode_bytes(std::span(&codec, 1), bytes, static_cast<std::int64_t>(size_bytes), place);
}

// HDF5 leaves the bytes after the last whole item where they are.
CodedBytes unshuffled(std::span<const std::byte> bytes, std::size_t item_bytes, std::byte* place) {
  ScratchBytes owner(place == nullptr ? bytes.size() : 0);
  if (place == nullptr) place = owner.data();
  const auto items = bytes.first(bytes.size() / item_bytes * item_bytes);
  const auto decoded = decode({.kind = ByteCodec::Kind::shuffle, .item_bytes = static_cast<std::int64_t>(item_bytes)},
                              items, items.size(), place);
  if (decoded.bytes.data() != place) std::ranges::copy(decoded.bytes, place);
  std::ranges::copy(bytes.subspan(items.size()), place + items.size());
  return {{place, bytes.size()}, std::move(owner)};
}

}  // namespace

std::string Hdf5Filter::name() const {
  for (const auto& [known, name] : filter_names) {
    if (known == id) return std::string(name);
  }
  return name_in_file.empty() ? fmt::format("filter {}", id) : name_in_file;
}

// After a second compressor, the size to expect would not be known.
bool can_undo(std::span<const Hdf5Filter> filters) {
  int compressors = 0;
  for (const auto& filter : filters) {
    if (filter.id == fletcher32 || (filter.id == shuffle && filter.first_parameter > 0)) continue;
    if (!compressor_of(filter) || ++compressors > 1) return false;
  }
  return true;
}

void undo_filters(std::span<const Hdf5Filter> filters, std::uint32_t skipped, std::span<const std::byte> stored,
                  Bytes values) {
  const auto was_applied = [&](std::size_t index) { return (skipped >> index & 1) == 0; };
  CodedBytes coded{stored};
  for (auto index = filters.size(); index-- > 0;) {
    if (!was_applied(index)) continue;
    const auto& filter = filters[index];
    bool is_first = true;
    auto size_bytes = values.size();
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
      is_first &= !was_applied(earlier);
      if (was_applied(earlier) && filters[earlier].id == fletcher32) size_bytes += checksum_bytes;
    }
    if (filter.id == fletcher32) {
      coded.bytes = without_checksum(coded.bytes);
    } else if (const auto kind = compressor_of(filter)) {
      coded = decode({.kind = *kind}, coded.bytes, size_bytes, is_first ? values.data() : nullptr);
    } else if (filter.first_parameter > 1) {
      const bool fits = is_first && coded.bytes.size() == values.size();
      coded = unshuffled(coded.bytes, filter.first_parameter, fits ? values.data() : nullptr);
    }
  }
  if (coded.bytes.size() != values.size())
    fail(Errc::io, "it decodes to {} bytes, and its values need {}", coded.bytes.size(), values.size());
  if (coded.bytes.data() != values.data()) std::ranges::copy(coded.bytes, values.begin());
}

}  // namespace shoal
