#include "storage/hdf5/hdf5_attributes.hpp"

#include "core/ir/dtype_table.hpp"
#include "storage/hdf5/hdf5_type.hpp"

#include <algorithm>

namespace shoal {
namespace {

struct OpenAttribute {
  OpenAttribute(hid_t object, const char* name)
      : id(SHOAL_HDF5(H5Aopen, object, name, H5P_DEFAULT)),
        type(SHOAL_HDF5(H5Aget_type, id.get())),
        space(SHOAL_HDF5(H5Aget_space, id.get())),
        count(SHOAL_HDF5(H5Sget_simple_extent_npoints, space.get())) {}

  template <class Value>
  std::vector<Value> read(hid_t as, std::size_t per_element = 1) const {
    std::vector<Value> values(count * per_element);
    if (!values.empty()) SHOAL_HDF5(H5Aread, id.get(), as, static_cast<void*>(values.data()));
    return values;
  }

  // Frees what libhdf5 has allocated for values of varying length.
  void reclaim(hid_t as, void* values) const {
    if (count > 0) SHOAL_HDF5(H5Treclaim, as, space.get(), H5P_DEFAULT, values);
  }

  Hdf5Id id;
  Hdf5Id type;
  Hdf5Id space;
  std::int64_t count;
};

std::vector<std::string> texts_of(const OpenAttribute& attribute) {
  const auto type = attribute.type.get();
  std::vector<std::string> texts;
  if (SHOAL_HDF5(H5Tis_variable_str, type) > 0) {
    auto pointers = attribute.read<char*>(type);
    for (const auto* text : pointers) texts.emplace_back(text != nullptr ? text : "");
    attribute.reclaim(type, static_cast<void*>(pointers.data()));
    return texts;
  }
  const auto size = SHOAL_HDF5(H5Tget_size, type);
  const bool is_space_padded = SHOAL_HDF5(H5Tget_strpad, type) == H5T_STR_SPACEPAD;
  const auto letters = attribute.read<char>(type, size);
  for (std::size_t at = 0; at < letters.size(); at += size) {
    const std::string_view text(&letters[at], size);
    texts.emplace_back(text.substr(0, is_space_padded ? text.find_last_not_of(' ') + 1 : text.find('\0')));
  }
  return texts;
}

// The address of the first scale of each axis, or zero. Empty if the attribute is not as HDF5 defines it.
std::vector<haddr_t> scales_of(hid_t dataset, std::size_t rank) {
  if (SHOAL_HDF5(H5Aexists, dataset, "DIMENSION_LIST") == 0) return {};
  const OpenAttribute attribute(dataset, "DIMENSION_LIST");
  const Hdf5Id type(SHOAL_HDF5(H5Tvlen_create, hdf5_type_named("H5T_STD_REF_OBJ")));
  if (std::cmp_not_equal(attribute.count, rank) || SHOAL_HDF5(H5Tequal, attribute.type.get(), type.get()) == 0)
    return {};
  auto lists = attribute.read<hvl_t>(type.get());
  std::vector<haddr_t> scales(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (lists[axis].len > 0) scales[axis] = *static_cast<const hobj_ref_t*>(lists[axis].p);
  }
  attribute.reclaim(type.get(), lists.data());
  return scales;
}

}  // namespace

std::optional<FileAttribute> hdf5_attribute(hid_t object, const std::string& name) {
  if (SHOAL_HDF5(H5Aexists, object, name.c_str()) == 0) return {};
  const OpenAttribute attribute(object, name.c_str());
  const auto type = attribute.type.get();
  const auto kind = SHOAL_HDF5(H5Tget_class, type);
  if (attribute.count > max_attribute_values) return {};
  if (kind == H5T_STRING) {
    if (SHOAL_HDF5(H5Tget_size, type) * attribute.count > 8 * max_attribute_values) return {};
    return FileAttribute{.name = name, .values = texts_of(attribute)};
  }
  const auto dtype = describe_hdf5_type(type).dtype;
  if (!dtype || is_complex(*dtype) || kind == H5T_BITFIELD) return {};
  if (is_float(*dtype))
    return FileAttribute{name, *dtype, attribute.read<double>(hdf5_type_named("H5T_NATIVE_DOUBLE"))};
  if (dtype == DType::uint64)
    return FileAttribute{name, *dtype, attribute.read<std::uint64_t>(hdf5_type_named("H5T_NATIVE_UINT64"))};
  return FileAttribute{name, *dtype, attribute.read<std::int64_t>(hdf5_type_named("H5T_NATIVE_INT64"))};
}

std::vector<FileAttribute> hdf5_attributes(hid_t object) {
  std::vector<std::string> names;
  const auto keep = [](hid_t, const char* name, const H5A_info_t*, void* list) noexcept -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  SHOAL_HDF5(H5Aiterate2, object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, keep, &names);
  std::vector<FileAttribute> attributes;
  for (const auto& name : names) {
    if (auto attribute = hdf5_attribute(object, name)) attributes.push_back(std::move(*attribute));
  }
  return attributes;
}

std::vector<std::string> hdf5_dimension_names(hid_t dataset, std::size_t rank,
                                              const std::map<haddr_t, std::string>& names) {
  std::vector<std::string> labels;
  if (auto attribute = hdf5_attribute(dataset, "DIMENSION_LABELS")) {
    if (auto* texts = std::get_if<std::vector<std::string>>(&attribute->values)) labels = std::move(*texts);
  }
  labels.resize(rank);
  const auto scales = scales_of(dataset, rank);
  for (std::size_t axis = 0; axis < scales.size(); ++axis) {
    const auto scale = names.find(scales[axis]);
    if (labels[axis].empty() && scale != names.end()) labels[axis] = scale->second.substr(scale->second.rfind('/') + 1);
  }
  if (std::ranges::all_of(labels, &std::string::empty)) labels.clear();
  return labels;
}

}  // namespace shoal
