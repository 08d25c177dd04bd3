#include "storage/hdf5/hdf5.hpp"
#include "storage/hdf5/hdf5_attributes.hpp"
#include "storage/hdf5/hdf5_file.hpp"

#include <algorithm>

namespace shoal {
namespace {

using NamesByAddress = std::map<haddr_t, std::string>;

// A dataset refers to its scales by address. To ask libhdf5 for each name would search the file each time.
NamesByAddress scale_names(const Hdf5File& file, const std::vector<Hdf5Link>& links) {
  NamesByAddress names;
  for (const auto& link : links) {
    const auto object = link.is_hard ? file.find(link.name) : Hdf5Id();
    if (!object) continue;
    haddr_t address = 0;
    SHOAL_HDF5(H5VLnative_token_to_addr, file.id(), hdf5_object_info(object.get()).token, &address);
    names.emplace(address, link.name);
  }
  return names;
}

void add_object(const Hdf5File& file, const Hdf5Link& link, const NamesByAddress& names, Contents& contents) {
  auto object =
      link.is_hard ? Hdf5Id(SHOAL_HDF5(H5Oopen, file.id(), link.name.c_str(), H5P_DEFAULT)) : file.find(link.name);
  if (!object) fail(Errc::invalid_argument, "it is a link that leads nowhere");
  const auto facts = hdf5_object_info(object.get());
  if (facts.type == H5O_TYPE_GROUP)
    contents.groups.push_back({link.name, format_attributes(hdf5_attributes(object.get()))});
  if (facts.type != H5O_TYPE_DATASET) return;

  const Hdf5Dataset dataset(std::move(object));
  auto info = dataset.info();
  info.name = link.name;
  const NamesByAddress none;
  const bool is_here = facts.fileno == hdf5_object_info(file.id()).fileno;
  info.dimension_names = hdf5_dimension_names(dataset.id(), info.shape.size(), is_here ? names : none);
  info.attributes = format_attributes(hdf5_attributes(dataset.id()));
  contents.arrays.push_back(std::move(info));
}

}  // namespace

Contents inspect_hdf5(const std::filesystem::path& path) {
  const StampedFile file(path);
  return file.reading({}, [&] {
    const Hdf5Lock lock;
    const Hdf5File opened(file);
    const auto links = opened.links();
    const auto names = scale_names(opened, links);
    Contents contents{.format = "HDF5", .groups = {{"", format_attributes(hdf5_attributes(opened.id()))}}};
    for (const auto& link : links) {
      try {
        add_object(opened, link, names, contents);
      } catch (const Error& error) {
        contents.arrays.push_back({.name = link.name, .problem = error.what()});
      }
    }
    std::ranges::sort(contents.groups, {}, &GroupInfo::name);
    std::ranges::sort(contents.arrays, {}, &ArrayInfo::name);
    return contents;
  });
}

}  // namespace shoal
