#include "storage/hdf5/hdf5_file.hpp"

#include <cstring>

namespace shoal {
namespace {

bool is_a(const Hdf5Id& object, H5I_type_t type) { return object && SHOAL_HDF5(H5Iget_type, object.get()) == type; }

}  // namespace

// libhdf5 refuses to open a file with other settings than the program already has, so these are its defaults.
Hdf5File::Hdf5File(const StampedFile& file)
    : id_(SHOAL_HDF5(H5Fopen, file.path().c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)) {}

std::vector<Hdf5Link> Hdf5File::links() const {
  std::vector<Hdf5Link> links;
  const auto keep = [](hid_t, const char* name, const H5L_info2_t* link, void* list) noexcept -> herr_t {
    auto& kept = *static_cast<std::vector<Hdf5Link>*>(list);
    if (kept.size() == max_hdf5_links || std::strlen(name) > max_hdf5_name_bytes) return H5_ITER_STOP;
    kept.push_back({name, link->type == H5L_TYPE_HARD});
    return H5_ITER_CONT;
  };
  if (SHOAL_HDF5(H5Lvisit2, id(), H5_INDEX_NAME, H5_ITER_INC, keep, &links) == H5_ITER_STOP) {
    fail(Errc::invalid_argument, "the file is over the limit of {} links, or of {} bytes in a name", max_hdf5_links,
         max_hdf5_name_bytes);
  }
  return links;
}

Hdf5Id Hdf5File::find(const std::string& name) const {
  if (name.find('\0') != std::string::npos) return Hdf5Id();
  return Hdf5Id(SHOAL_HDF5_FUNCTION(H5Oopen)(id(), name.c_str(), H5P_DEFAULT));
}

Hdf5Dataset Hdf5File::dataset(const std::string& name) const {
  auto object = find(name);
  if (is_a(object, H5I_DATASET)) return Hdf5Dataset(std::move(object));
  std::vector<std::string> present;
  for (const auto& link : links()) {
    if (!object && (name == link.name || name == "/" + link.name)) {
      if (!link.is_hard) fail(Errc::invalid_argument, "it is a link that leads nowhere");
      object = Hdf5Id(SHOAL_HDF5(H5Oopen, id(), name.c_str(), H5P_DEFAULT));  // for the cause
    }
    if (is_a(find(link.name), H5I_DATASET)) present.push_back(link.name);
  }
  refuse_absent_array(std::move(present));
}

Hdf5Dataset Hdf5File::dataset(const H5O_token_t& token) const {
  return Hdf5Dataset(Hdf5Id(SHOAL_HDF5(H5Oopen_by_token, id(), token)));
}

H5O_info2_t hdf5_object_info(hid_t object) {
  H5O_info2_t info{};
  SHOAL_HDF5(H5Oget_info3, object, &info, H5O_INFO_BASIC);
  return info;
}

}  // namespace shoal
