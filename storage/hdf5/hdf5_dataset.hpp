#pragma once

#include "core/ir/box.hpp"
#include "storage/hdf5/hdf5_filters.hpp"
#include "storage/hdf5/hdf5_type.hpp"

#include <shoal/contents.hpp>

namespace shoal {

// It is HDF5's own limit before version 2.
inline constexpr std::int64_t max_hdf5_chunk_bytes = std::int64_t{4} << 30;

// How a dataset is stored.
struct Hdf5Layout {
  Dims shape{};
  Hdf5Type type{};
  Dims chunk{};  // empty if it is in one piece
  std::vector<Hdf5Filter> filters{};
  // Its chunks are fetched as they are stored, and decoded by undo_filters.
  bool is_read_raw = false;
  // Why shoal cannot read it. Empty if it can.
  std::string problem{};
};

// An open dataset. It lives under an Hdf5Lock.
class Hdf5Dataset {
 public:
  explicit Hdf5Dataset(Hdf5Id id);

  hid_t id() const { return id_.get(); }
  const Hdf5Layout& layout() const { return layout_; }
  // Its shape, dtype, chunks, codecs and problem.
  ArrayInfo info() const;

  // Row-major, in the machine's byte order.
  void read(const Box& box, Bytes values) const;

  // A chunk is known by the index of its first element. The size is zero if libhdf5 finds nothing stored.
  std::size_t stored_bytes(const Dims& chunk_start) const;
  // Returns a bit for each filter that was skipped.
  std::uint32_t read_raw(const Dims& chunk_start, Bytes stored) const;

 private:
  Hdf5Id id_;
  Hdf5Id type_;
  Hdf5Id creation_;
  Hdf5Layout layout_;
};

}  // namespace shoal
