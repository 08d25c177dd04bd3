#include "storage/hdf5/hdf5_dataset.hpp"

#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"
#include "storage/base/host_box.hpp"

#include <algorithm>

namespace shoal {
namespace {

// Of a larger chunk without filters, libhdf5 reads only what is wanted.
constexpr std::int64_t most_unfiltered_raw_bytes = 16 << 20;

using Lengths = std::array<hsize_t, H5S_MAX_RANK>;

Lengths lengths_of(const Dims& dims) {
  Lengths lengths{};
  std::ranges::copy(dims, lengths.begin());
  return lengths;
}

Dims dims_of(const Lengths& lengths, int rank) {
  return checked_dims(std::vector<std::int64_t>(lengths.begin(), lengths.begin() + rank));
}

std::vector<Hdf5Filter> filters_of(hid_t creation) {
  std::vector<Hdf5Filter> filters(SHOAL_HDF5(H5Pget_nfilters, creation));
  for (unsigned index = 0; auto& filter : filters) {
    std::array<char, 64> name{};
    std::size_t parameters = 1;
    filter.id = SHOAL_HDF5(H5Pget_filter2, creation, index++, nullptr, &parameters, &filter.first_parameter,
                           name.size() - 1, name.data(), nullptr);
    filter.name_in_file = name.data();
  }
  return filters;
}

std::int64_t chunk_bytes(const Hdf5Layout& layout) { return product(layout.chunk) * item_bytes(*layout.type.dtype); }

bool can_read_raw(const Hdf5Layout& layout, hid_t creation) {
  if (layout.chunk.empty() || layout.type.is_padded) return false;
  if (layout.filters.empty()) return chunk_bytes(layout) <= most_unfiltered_raw_bytes;
  unsigned options = 0;
  SHOAL_HDF5(H5Pget_chunk_opts, creation, &options);
  return (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) == 0 && can_undo(layout.filters);
}

std::string storage_problem(const Hdf5Layout& layout, hid_t creation) {
  if (!layout.type.dtype) return fmt::format("its dtype ({}) is not supported", layout.type.name);
  // libhdf5 fills in what those files lack without a word, and a change of theirs would go unseen.
  if (SHOAL_HDF5(H5Pget_layout, creation) == H5D_VIRTUAL)
    return "it is a virtual dataset, which is not supported; open its sources, and join them";
  if (SHOAL_HDF5(H5Pget_external_count, creation) > 0) return "its values are in raw files, which is not supported";
  if (product(layout.chunk) > max_hdf5_chunk_bytes / item_bytes(*layout.type.dtype))
    return "its chunks are over the limit of 4 GiB";
  if (can_read_raw(layout, creation)) return {};
  for (const auto& filter : layout.filters) {
    if (SHOAL_HDF5_FUNCTION(H5Zfilter_avail)(filter.id) > 0) continue;
    return fmt::format("its chunks need the filter {:?} (number {}), and HDF5_PLUGIN_PATH leads to no plugin for it",
                       filter.name(), filter.id);
  }
  return {};
}

Hdf5Layout layout_of(hid_t dataset, hid_t type, hid_t creation) {
  const Hdf5Id space(SHOAL_HDF5(H5Dget_space, dataset));
  Lengths lengths{};
  const auto rank = SHOAL_HDF5(H5Sget_simple_extent_dims, space.get(), lengths.data(), nullptr);
  Hdf5Layout layout{.shape = dims_of(lengths, rank), .type = describe_hdf5_type(type)};
  if (SHOAL_HDF5(H5Pget_layout, creation) == H5D_CHUNKED) {
    layout.chunk = dims_of(lengths, SHOAL_HDF5(H5Pget_chunk, creation, H5S_MAX_RANK, lengths.data()));
    if (layout.chunk.size() != layout.shape.size() || product(layout.chunk) == 0)
      fail(Errc::io, "its chunks of {} do not fit its shape", to_string(layout.chunk));
    layout.filters = filters_of(creation);
  }
  const bool is_null = SHOAL_HDF5(H5Sget_simple_extent_type, space.get()) == H5S_NULL;
  layout.problem = is_null ? "it has neither a shape nor values" : storage_problem(layout, creation);
  layout.is_read_raw = layout.problem.empty() && can_read_raw(layout, creation);
  return layout;
}

// Whether libhdf5 leaves the memory as it is where nothing has been written.
bool leaves_gaps(hid_t creation) {
  H5D_fill_time_t time{};
  H5D_fill_value_t value{};
  SHOAL_HDF5(H5Pget_fill_time, creation, &time);
  SHOAL_HDF5(H5Pfill_value_defined, creation, &value);
  return time == H5D_FILL_TIME_NEVER || value == H5D_FILL_VALUE_UNDEFINED;
}

}  // namespace

Hdf5Dataset::Hdf5Dataset(Hdf5Id id)
    : id_(std::move(id)),
      type_(SHOAL_HDF5(H5Dget_type, id_.get())),
      creation_(SHOAL_HDF5(H5Dget_create_plist, id_.get())),
      layout_(layout_of(id_.get(), type_.get(), creation_.get())) {}

ArrayInfo Hdf5Dataset::info() const {
  ArrayInfo info{
      .shape = layout_.shape, .dtype = layout_.type.name, .chunks = layout_.chunk, .problem = layout_.problem};
  for (const auto& filter : layout_.filters) info.codecs.push_back(filter.name());
  return info;
}

void Hdf5Dataset::read(const Box& box, Bytes values) const {
  const auto& [dtype, name, big_endian, is_padded] = layout_.type;
  const auto rank = static_cast<int>(box.shape.size());
  const auto counts = lengths_of(box.shape);
  const Hdf5Id in_memory(SHOAL_HDF5(H5Screate_simple, rank, counts.data(), nullptr));
  const Hdf5Id in_file(SHOAL_HDF5(H5Dget_space, id()));
  if (rank > 0) {
    SHOAL_HDF5(H5Sselect_hyperslab, in_file.get(), H5S_SELECT_SET, lengths_of(box.start).data(), nullptr, counts.data(),
               nullptr);
  }
  const Hdf5Id wanted(SHOAL_HDF5(H5Tcopy, type_.get()));
  if (is_padded) {
    SHOAL_HDF5(H5Tset_offset, wanted.get(), 0);
    SHOAL_HDF5(H5Tset_precision, wanted.get(), 8 * itemsize(*dtype));
  }
  if (leaves_gaps(creation_.get())) std::ranges::fill(values, std::byte{0});
  SHOAL_HDF5(H5Dread, id(), wanted.get(), in_memory.get(), in_file.get(), H5P_DEFAULT, values.data());
  if (big_endian) swap_bytes(values, *dtype);
}

std::size_t Hdf5Dataset::stored_bytes(const Dims& chunk_start) const {
  hsize_t size = 0;
  return SHOAL_HDF5_FUNCTION(H5Dget_chunk_storage_size)(id(), lengths_of(chunk_start).data(), &size) < 0 ? 0 : size;
}

std::uint32_t Hdf5Dataset::read_raw(const Dims& chunk_start, Bytes stored) const {
  std::uint32_t skipped = 0;
  auto size = stored.size();
  SHOAL_HDF5(H5Dread_chunk2, id(), H5P_DEFAULT, lengths_of(chunk_start).data(), &skipped, stored.data(), &size);
  if (size != stored.size()) fail(Errc::io, "it has {} bytes where {} were expected", size, stored.size());
  return skipped;
}

}  // namespace shoal
