// The input chooses codecs and values, and then how the stored bytes are damaged. Undamaged, they must give the values
// back. Damaged, they must give values or an Error.
#include "core/base/fail.hpp"
#include "storage/zarr/axis_order.hpp"
#include "storage/zarr/cell_codec.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Gives zeros once the input is used up.
struct Choices {
  std::span<const std::uint8_t> rest;

  int below(int count) {
    if (rest.empty()) return 0;
    const int byte = rest.front();
    rest = rest.subspan(1);
    return byte % count;
  }
};

ZarrCodecs choose_codecs(Choices& choices, const Dims& shape, int depth) {
  ZarrCodecs codecs{.order = all_axes({}, shape.size()), .is_big_endian = choices.below(2) == 1};
  for (int turns = choices.below(6); turns > 0; --turns) std::ranges::next_permutation(codecs.order);
  if (depth < 2 && choices.below(2) == 1) {
    Sharding sharding{.chunk = shape, .is_index_at_start = choices.below(2) == 1};
    for (auto& length : sharding.chunk) length /= length % 2 == 0 ? 1 + choices.below(2) : 1;
    sharding.codecs = choose_codecs(choices, sharding.chunk, depth + 1);
    if (choices.below(4) != 0) sharding.index_codecs.byte_codecs.clear();
    codecs.sharding = std::make_shared<Sharding>(std::move(sharding));
  }
  for (int count = choices.below(3); count > 0; --count) {
    codecs.byte_codecs.push_back({.kind = static_cast<ByteCodec::Kind>(choices.below(6)),
                                  .level = choices.below(2),
                                  .is_at_start = choices.below(2) == 1,
                                  .shuffle = choices.below(3),
                                  .item_bytes = 1 << choices.below(4)});
  }
  return codecs;
}

void try_chunk(Choices choices) {
  ZarrArray array{.dtype = static_cast<DType>(choices.below(dtype_count))};
  for (int rank = choices.below(4); rank > 0; --rank) array.cell.push_back(1 + choices.below(8));
  array.shape = array.cell;
  array.codecs = choose_codecs(choices, array.cell, 0);
  array = parse_zarr_array(format_zarr_array(array));

  const auto cell = array.cell_at(Dims(array.cell.size(), 0));
  std::vector<std::byte> values(product(cell.shape) * item_bytes(array.dtype));
  const auto period = 1 + choices.below(256);
  for (std::size_t at = choices.below(256) * values.size() / 256; at < values.size(); ++at) {
    values[at] = static_cast<std::byte>(1 + at % period);
  }
  std::optional<ScratchBytes> encoded;
  try {
    encoded = encode_cell(array, cell, {values.data(), cell, item_bytes(array.dtype)});
  } catch (const Error& error) {
    invariant(std::string_view(error.what()).find("shuffle") != std::string_view::npos, "only a shuffle can refuse");
  }
  if (!encoded) return;

  std::vector<std::byte> decoded(values.size());
  const HostBox into{decoded.data(), cell, item_bytes(array.dtype)};
  decode_cell(array, cell, encoded->bytes(), cell, into);
  invariant(decoded == values && std::ssize(*encoded) <= max_cell_bytes(array), "a chunk survives encoding");

  auto part = cell;
  for (std::size_t axis = 0; axis < part.shape.size(); ++axis) {
    part.start[axis] = choices.below(static_cast<int>(part.shape[axis]));
    part.shape[axis] -= part.start[axis];
  }
  const auto cut = std::min<std::size_t>(choices.below(2) * choices.below(256), encoded->size() - 1);
  std::vector<std::byte> damaged(encoded->data(), encoded->data() + encoded->size() - cut);
  while (!choices.rest.empty()) {
    const std::size_t high = choices.below(256);
    const auto at = (high * 256 + choices.below(256)) % damaged.size();
    damaged[at] = static_cast<std::byte>(choices.below(256));
  }
  try {
    decode_cell(array, cell, damaged, part, into);
  } catch (const Error& error) {
    invariant(error.code() == Errc::io, "damage is reported as such");
  }
}

}  // namespace
}  // namespace shoal

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  shoal::try_chunk({{data, size}});
  return 0;
}
