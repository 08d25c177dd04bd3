#pragma once

#include <shoal/chunks.hpp>
#include <shoal/contents.hpp>
#include <shoal/scalar.hpp>

#include <chrono>

namespace shoal {

/// One path or URL, or several whose arrays are joined in order.
class Paths {
 public:
  template <std::convertible_to<std::filesystem::path> Path>
  Paths(const Path& one) : all_{std::filesystem::path(one)} {}
  Paths(std::initializer_list<std::filesystem::path> several) : all_(several) {}
  template <std::convertible_to<std::filesystem::path> Path>
  Paths(const std::vector<Path>& several) : all_(several.begin(), several.end()) {}

  const std::vector<std::filesystem::path>& all() const noexcept { return all_; }

 private:
  std::vector<std::filesystem::path> all_;
};

struct OpenOptions {
  SHOAL_NAMED_ONLY;
  /// Of each file. Automatic chunks are whole multiples of the stored ones.
  Chunks chunks{};
  std::optional<DType> dtype{};  ///< By default, the stored one.
  /// Turns `_FillValue` and `missing_value` into NaN, and applies `scale_factor` and `add_offset`, as xarray does.
  bool mask_and_scale = false;
  /// Along which the arrays of several files are joined.
  int axis = 0;
  StoreOptions store{};
};

struct ZarrOptions {
  SHOAL_NAMED_ONLY;
  /// 2 or 3. By default that of the group that holds the array, and otherwise 3.
  std::optional<int> format{};
  /// The shape of the stored chunks. By default, that of the array's largest chunk, halved until it has at most 8 MiB.
  Shape chunks{};
  /// If it is given, each stored file has this shape, and holds several chunks. Only for format 3.
  Shape shards{};
  /// "zstd", "gzip", "zlib", "none", "blosc", or "blosc:" and one of lz4, lz4hc, blosclz, zlib and zstd.
  std::string compressor = "zstd";
  std::optional<int> level{};  ///< Of compression.
  /// Ends each chunk with its CRC-32C.
  bool checksum = false;
  bool fortran_order = false;
  bool big_endian = false;
  /// A chunk that holds only this value is not stored.
  Scalar fill_value = 0;
  std::vector<std::string> dimension_names{};
  std::string attributes = "{}";  ///< A JSON object.
  /// Without this, it is an error if an array is there already. Anything but an array is never replaced.
  bool overwrite = true;
  /// Writes into the array that is there, with the first element at this index. The options above then have no effect.
  std::optional<Shape> region_start{};
  StoreOptions store{};
  /// These three are as in `ComputeOptions`.
  bool progress = false;
  std::optional<std::chrono::milliseconds> timeout{};
  int priority = 0;
};

struct ZarrGroupOptions {
  SHOAL_NAMED_ONLY;
  /// 2 or 3. By default that of the group that is there or that holds this one, and otherwise 3.
  std::optional<int> format{};
  /// A JSON object. Without it, a group that is there keeps its attributes.
  std::optional<std::string> attributes{};
  /// Also stores the metadata of everything below it, so that a reader needs one request. Later writes keep that
  /// current.
  bool consolidate = false;
  StoreOptions store{};
};

/// Makes a Zarr group, or changes the one that is there. Its arrays stay. It needs no cluster.
void write_zarr_group(const std::filesystem::path& location, const ZarrGroupOptions& options = {});

}  // namespace shoal
