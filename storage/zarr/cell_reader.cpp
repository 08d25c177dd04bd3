#include "storage/zarr/cell_reader.hpp"

#include "device/cuda/nvtx.hpp"
#include "storage/zarr/cell_codec.hpp"
#include "storage/zarr/cell_grid.hpp"

#include <algorithm>
#include <utility>

namespace shoal {
namespace {

constexpr std::int64_t max_batch_cells = 1024;
// Of the indexes that are in memory at once, unless one alone is larger.
constexpr std::int64_t max_batch_index_bytes = 4 << 20;

// Neighbouring chunks of a shard are fetched together.
struct Coalescing {
  std::int64_t max_gap_bytes;
  std::int64_t max_bytes;  // unless one chunk alone is larger
};
// What is read from a disk should still be in the CPU's cache when it is decoded. Over a network each request is dear.
constexpr Coalescing on_disk{4 << 10, 512 << 10};
constexpr Coalescing over_network{64 << 10, 8 << 20};

// Shows a profiler the time spent decoding, apart from fetching.
std::optional<NvtxRange> decoding_range() {
  if (!profiler_attached()) return std::nullopt;
  return std::optional<NvtxRange>(std::in_place, "decode zarr");
}

}  // namespace

struct CellReader::InnerChunk {
  const WantedCell* cell;
  const Box* part;
  Dims index;  // in the whole array's grid of inner chunks
  ByteRange range;
};

void CellReader::naming(const Dims& cell, const auto& work) const {
  try {
    work();
  } catch (const Error& error) {
    fail(error.code(), "cannot read the {} {}: {}", array_.codecs.sharding ? "shard" : "chunk",
         store_.name_of(array_.key_at(cell)), error.what());
  }
}

std::size_t CellReader::batch_size() const {
  if (!array_.codecs.is_read_in_ranges()) return max_batch_cells;
  const auto fitting = max_batch_index_bytes / ShardIndex::stored_bytes(array_.codecs, array_.cell);
  return std::clamp<std::int64_t>(fitting, 1, max_batch_cells);
}

void CellReader::read(std::span<const WantedCell> cells, const HostBox& into) {
  if (!array_.codecs.is_read_in_ranges()) {
    read_whole(cells, into);
    return;
  }
  fetch_indexes(cells);
  std::vector<InnerChunk> chunks;
  for (const auto& cell : cells) {
    const auto first = std::ssize(chunks);
    naming(cell.index, [&] { locate_chunks(cell, into, chunks); });
    std::ranges::sort(chunks.begin() + first, chunks.end(), {}, [](const auto& chunk) { return chunk.range.offset; });
  }
  read_chunks(chunks, into);
}

void CellReader::read_whole(std::span<const WantedCell> cells, const HostBox& into) const {
  const auto limit_bytes = max_cell_bytes(array_);
  std::vector<ObjectRequest> requests;
  requests.reserve(cells.size());
  for (const auto& cell : cells) requests.push_back({.key = array_.key_at(cell.index), .limit_bytes = limit_bytes});

  store_.get(requests, [&](std::size_t request, const Object* object) {
    const auto& cell = cells[request];
    snapshot_.check_object(cell.index, object);
    const auto profiled = decoding_range();
    for (const auto& part : cell.parts) {
      if (object == nullptr) {
        fill_part(into, part, array_.fill_item());
      } else {
        naming(cell.index, [&] { decode_cell(array_, array_.cell_at(cell.index), object->bytes, part, into); });
      }
    }
  });
}

void CellReader::fetch_indexes(std::span<const WantedCell> cells) {
  const auto size = ShardIndex::stored_bytes(array_.codecs, array_.cell);
  const bool is_at_start = array_.codecs.sharding->is_index_at_start;
  std::vector<ObjectRequest> requests;
  std::vector<const Dims*> asked;
  auto earlier = std::exchange(shards_, {});
  for (const auto& cell : cells) {
    if (shards_.insert(earlier.extract(cell.index)).inserted) continue;
    requests.push_back({.key = array_.key_at(cell.index),
                        .offset = is_at_start ? 0 : -size,
                        .length = is_at_start ? std::optional(size) : std::nullopt,
                        .limit_bytes = size});
    asked.push_back(&cell.index);
  }
  earlier.clear();

  store_.get(requests, [&](std::size_t request, const Object* object) {
    const auto& cell = *asked[request];
    snapshot_.check_object(cell, object);
    auto& shard = shards_[cell];
    if (object == nullptr) return;
    shard.version = object->stamp.version;
    naming(cell, [&] { shard.index.emplace(array_.codecs, array_.cell, object->bytes, object->stamp.size_bytes); });
  });
}

// Fills in the chunks that are absent, and adds the others.
void CellReader::locate_chunks(const WantedCell& cell, const HostBox& into, std::vector<InnerChunk>& chunks) const {
  const auto& sharding = *array_.codecs.sharding;
  const auto& index = shards_.at(cell.index).index;
  const auto limit_bytes = max_box_bytes(sharding.codecs, sharding.chunk, array_.dtype);
  for (const auto& part : cell.parts) {
    if (!index) {
      fill_part(into, part, array_.fill_item());
      continue;
    }
    for_each_cell_index(part, sharding.chunk, [&](const Dims& chunk) {
      try {
        const auto range = index->find(chunk);
        if (!range) {
          fill_part(into, intersection(box_of_cell(chunk, sharding.chunk), part), array_.fill_item());
        } else if (range->size_bytes == 0 || range->size_bytes > limit_bytes) {
          fail(Errc::io, "the index gives it {} bytes, where 1 to {} are possible", range->size_bytes, limit_bytes);
        } else {
          chunks.push_back({&cell, &part, chunk, *range});
        }
      } catch (const Error&) {
        rethrow_for_inner_chunk(array_.cell, sharding.chunk, chunk);
      }
    });
  }
}

// The chunks of each shard come together, by their offsets.
void CellReader::read_chunks(std::span<const InnerChunk> chunks, const HostBox& into) const {
  const auto coalescing = store_.folder() ? on_disk : over_network;
  std::vector<ObjectRequest> requests;
  std::vector<std::span<const InnerChunk>> served;  // by each request
  while (!chunks.empty()) {
    const auto& first = chunks.front();
    auto end = first.range.end();
    std::size_t count = 1;
    for (; count < chunks.size(); ++count) {
      const auto& next = chunks[count];
      if (next.cell != first.cell || next.range.offset - end > coalescing.max_gap_bytes) break;
      if (next.range.end() > end && next.range.end() - first.range.offset > coalescing.max_bytes) break;
      end = std::max(end, next.range.end());
    }
    const auto size = end - first.range.offset;
    requests.push_back({array_.key_at(first.cell->index), first.range.offset, size, size});
    served.push_back(chunks.first(count));
    chunks = chunks.subspan(count);
  }

  const auto& sharding = *array_.codecs.sharding;
  store_.get(requests, [&](std::size_t place, const Object* object) {
    const auto& request = requests[place];
    const auto& cell = served[place].front().cell->index;
    if (object == nullptr) snapshot_.refuse_change(request.key, "removed");
    if (object->stamp.version != shards_.at(cell).version) snapshot_.refuse_change(request.key, "written");
    const auto profiled = decoding_range();
    naming(cell, [&] {
      if (std::ssize(object->bytes) != request.length) fail(Errc::io, "it is truncated");
      for (const auto& chunk : served[place]) {
        const auto box = box_of_cell(chunk.index, sharding.chunk);
        const auto stored = object->bytes.subspan(chunk.range.offset - request.offset, chunk.range.size_bytes);
        try {
          decode_box(array_, sharding.codecs, box, stored, intersection(box, *chunk.part), into);
        } catch (const Error&) {
          rethrow_for_inner_chunk(array_.cell, sharding.chunk, chunk.index);
        }
      }
    });
  });
}

}  // namespace shoal
