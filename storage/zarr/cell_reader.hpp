#pragma once

#include "storage/zarr/shard_index.hpp"
#include "storage/zarr/snapshot.hpp"

#include <map>

namespace shoal {

// What a task wants of one object.
struct WantedCell {
  Dims index{};
  std::vector<Box> parts{};  // within the cell
};

// Fetches and decodes the objects of an array. It borrows what it is given.
class CellReader {
 public:
  CellReader(const ObjectStore& store, const ZarrArray& array, SnapshotView& snapshot)
      : store_(store), array_(array), snapshot_(snapshot) {}

  // How many cells `read` should get at once.
  std::size_t batch_size() const;
  void read(std::span<const WantedCell> cells, const HostBox& into);

 private:
  struct Shard {
    std::optional<ShardIndex> index{};  // nothing if the shard is absent
    std::int64_t version = 0;
  };
  struct InnerChunk;

  void read_whole(std::span<const WantedCell> cells, const HostBox& into) const;
  void fetch_indexes(std::span<const WantedCell> cells);
  void locate_chunks(const WantedCell& cell, const HostBox& into, std::vector<InnerChunk>& chunks) const;
  void read_chunks(std::span<const InnerChunk> chunks, const HostBox& into) const;
  // Puts the object's name before the message of any Error from `work`.
  void naming(const Dims& cell, const auto& work) const;

  const ObjectStore& store_;
  const ZarrArray& array_;
  SnapshotView& snapshot_;
  // The shards of the last batch. A task for a GPU reads in slabs, and the next slab mostly needs the same.
  std::map<Dims, Shard> shards_;
};

}  // namespace shoal
