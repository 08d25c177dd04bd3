#pragma once

#include "storage/base/stamped_file.hpp"
#include "storage/hdf5/hdf5_dataset.hpp"

namespace shoal {

// A file with more links, or with a longer path to an object, cannot be listed.
inline constexpr std::size_t max_hdf5_links = 1'000'000;
inline constexpr std::size_t max_hdf5_name_bytes = 4096;

struct Hdf5Link {
  std::string name{};  // its path, without the first slash
  bool is_hard = false;
};

// An open file. It lives under an Hdf5Lock. It holds HDF5's shared lock on the file, as other readers may.
class Hdf5File {
 public:
  explicit Hdf5File(const StampedFile& file);

  hid_t id() const { return id_.get(); }

  // At any depth. A group that has several names is entered once, and never by a soft or external link.
  std::vector<Hdf5Link> links() const;
  // None if the name leads nowhere.
  Hdf5Id find(const std::string& name) const;
  // If there is none, the error lists those that there are.
  Hdf5Dataset dataset(const std::string& name) const;
  Hdf5Dataset dataset(const H5O_token_t& token) const;

 private:
  Hdf5Id id_;
};

H5O_info2_t hdf5_object_info(hid_t object);

}  // namespace shoal
