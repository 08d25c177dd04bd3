#include "storage/zarr/cell_grid.hpp"
#include "storage/zarr/cell_reader.hpp"
#include "storage/zarr/zarr.hpp"

namespace shoal {
namespace {

class ZarrReader final : public BoxReader {
 public:
  ZarrReader(const std::string& store, std::string_view layout, std::span<const std::int64_t> arguments)
      : store_(ObjectStore::described(store)),
        array_(parse_zarr_array(layout)),
        arguments_(arguments.begin(), arguments.end()),
        snapshot_(*store_, array_, arguments_),
        cells_(*store_, array_, snapshot_) {}

  const ZarrArray& array() const { return array_; }

  void read(std::span<const Box> parts, const HostBox& into) override {
    try {
      read_in_batches(parts, into);
    } catch (const Error& error) {
      // The chunks of another array, which has taken this one's place, look damaged.
      if (error.code() == Errc::io || error.code() == Errc::invalid_argument) snapshot_.check_metadata();
      throw;
    }
  }

  void finish() override { snapshot_.check_metadata(); }

 private:
  void read_in_batches(std::span<const Box> parts, const HostBox& into) {
    const auto batch_size = cells_.batch_size();
    std::vector<WantedCell> batch;
    // Several parts may lie in one shard.
    std::map<Dims, std::size_t> places;
    for (const auto& part : parts) {
      for_each_cell_index(part, array_.cell, [&](const Dims& index) {
        if (batch.size() == batch_size && !places.contains(index)) {
          cells_.read(batch, into);
          batch.clear();
          places.clear();
        }
        const auto [place, is_new] = places.emplace(index, batch.size());
        if (is_new) batch.push_back({index});
        batch[place->second].parts.push_back(intersection(array_.cell_at(index), part));
      });
    }
    cells_.read(batch, into);
  }

  std::shared_ptr<ObjectStore> store_;
  ZarrArray array_;
  Words arguments_;
  SnapshotView snapshot_;
  CellReader cells_;
};

bool lies_within(const Box& box, const Dims& shape) {
  return box.shape.size() == shape.size() && intersection(box, {Dims(shape.size(), 0), shape}).shape == box.shape;
}

}  // namespace

std::unique_ptr<BoxReader> open_zarr_reader(const Routine& routine, const Box& box,
                                            std::span<const std::int64_t> arguments) {
  if (routine.texts.size() != 3)
    fail(Errc::invalid_argument, "malformed task: it does not say which Zarr array to read");
  auto reader = std::make_unique<ZarrReader>(routine.texts[1], routine.texts[2], arguments);
  if (reader->array().dtype != routine.dtype || !lies_within(box, reader->array().shape)) {
    fail(Errc::invalid_argument, "malformed task: its chunk is no part of the Zarr array");
  }
  return reader;
}

}  // namespace shoal
