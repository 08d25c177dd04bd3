#include "storage/netcdf/netcdf_file.hpp"

#include "core/ir/dtype_table.hpp"
#include "storage/hdf5/hdf5_file.hpp"

#include <netcdf.h>

#include <algorithm>

// Calls a function of libnetcdf, and throws if it fails.
#define SHOAL_NETCDF(function, ...) check(library().find<decltype(function)>(#function)(__VA_ARGS__))

namespace shoal {
namespace {

// libnetcdf takes no size with a buffer for a name. NetCDF's own names are shorter, but not every file keeps to that.
using Name = std::array<char, max_hdf5_name_bytes + 1>;

const SharedLibrary& library() {
  static const SharedLibrary loaded("libnetcdf.so.22");
  return loaded;
}

void check(int status) {
  if (status != NC_NOERR)
    fail(Errc::io, "libnetcdf says {:?}", library().find<decltype(nc_strerror)>("nc_strerror")(status));
}

std::optional<DType> dtype_of_type(nc_type type) {
  constexpr auto known = std::to_array<std::pair<nc_type, DType>>({{NC_BYTE, DType::int8},
                                                                   {NC_SHORT, DType::int16},
                                                                   {NC_INT, DType::int32},
                                                                   {NC_INT64, DType::int64},
                                                                   {NC_UBYTE, DType::uint8},
                                                                   {NC_USHORT, DType::uint16},
                                                                   {NC_UINT, DType::uint32},
                                                                   {NC_UINT64, DType::uint64},
                                                                   {NC_FLOAT, DType::float32},
                                                                   {NC_DOUBLE, DType::float64}});
  for (const auto& [each, dtype] : known) {
    if (each == type) return dtype;
  }
  return {};
}

std::vector<std::string> texts_of(int group, int variable, const char* name, nc_type type, std::size_t count) {
  if (type == NC_CHAR) {
    std::string text(count, '\0');
    SHOAL_NETCDF(nc_get_att_text, group, variable, name, text.data());
    std::erase(text, '\0');
    return {text};
  }
  std::vector<char*> pointers(count);
  SHOAL_NETCDF(nc_get_att_string, group, variable, name, pointers.data());
  std::vector<std::string> texts;
  texts.reserve(count);
  for (const auto* text : pointers) texts.emplace_back(text != nullptr ? text : "");
  SHOAL_NETCDF(nc_free_string, count, pointers.data());
  return texts;
}

std::optional<FileAttribute> attribute_of(int group, int variable, const char* name) {
  nc_type type = 0;
  std::size_t count = 0;
  SHOAL_NETCDF(nc_inq_att, group, variable, name, &type, &count);
  if (count > max_attribute_values) return {};
  if (type == NC_CHAR || type == NC_STRING)
    return FileAttribute{.name = name, .values = texts_of(group, variable, name, type, count)};
  const auto dtype = dtype_of_type(type);
  if (!dtype) return {};
  if (is_float(*dtype)) {
    // libnetcdf calls an infinite float out of range when it converts one.
    std::vector<double> doubles(count);
    std::vector<float> floats(dtype == DType::float32 ? count : 0);
    SHOAL_NETCDF(nc_get_att, group, variable, name,
                 floats.empty() ? static_cast<void*>(doubles.data()) : floats.data());
    std::ranges::copy(floats, doubles.begin());
    return FileAttribute{name, *dtype, std::move(doubles)};
  }
  if (dtype == DType::uint64) {
    std::vector<std::uint64_t> values(count);
    SHOAL_NETCDF(nc_get_att, group, variable, name, values.data());
    return FileAttribute{name, *dtype, std::move(values)};
  }
  std::vector<std::int64_t> values(count);
  SHOAL_NETCDF(nc_get_att_long, group, variable, name, values.data());
  return FileAttribute{name, *dtype, std::move(values)};
}

std::vector<FileAttribute> attributes_of(int group, int variable) {
  int count = 0;
  SHOAL_NETCDF(nc_inq_varnatts, group, variable, &count);
  std::vector<FileAttribute> attributes;
  for (int index = 0; index < count; ++index) {
    Name name{};
    SHOAL_NETCDF(nc_inq_attname, group, variable, index, name.data());
    if (auto attribute = attribute_of(group, variable, name.data())) attributes.push_back(std::move(*attribute));
  }
  return attributes;
}

}  // namespace

std::optional<DType> NetcdfVariable::dtype() const {
  nc_type type = 0;
  SHOAL_NETCDF(nc_inq_vartype, group.id, id, &type);
  return dtype_of_type(type);
}

std::vector<FileAttribute> NetcdfVariable::attributes() const { return attributes_of(group.id, id); }
std::vector<FileAttribute> netcdf_attributes(const NetcdfGroup& group) { return attributes_of(group.id, NC_GLOBAL); }

void NetcdfVariable::read(const Box& box, Bytes values) const {
  std::array<std::size_t, max_rank> start{};
  std::array<std::size_t, max_rank> counts{};
  std::ranges::copy(box.start, start.begin());
  std::ranges::copy(box.shape, counts.begin());
  SHOAL_NETCDF(nc_get_vara, group.id, id, start.data(), counts.data(), values.data());
}

bool NetcdfVariable::get_fill_value(Bytes item) const {
  int is_unfilled = 0;
  SHOAL_NETCDF(nc_inq_var_fill, group.id, id, &is_unfilled, item.data());
  return is_unfilled == 0;
}

// By its descriptor, since libnetcdf rewrites a path that looks like a URL or like one of Windows.
NetcdfFile::NetcdfFile(const StampedFile& file) {
  std::size_t buffer_bytes = 64 << 10;
  SHOAL_NETCDF(nc__open, fmt::format("/proc/self/fd/{}", file.descriptor()).c_str(), NC_NOWRITE, &buffer_bytes, &id_);
}

NetcdfFile::~NetcdfFile() { library().find<decltype(nc_close)>("nc_close")(id_); }

std::vector<NetcdfGroup> NetcdfFile::groups() const {
  std::vector groups{root()};
  for (std::size_t parent = 0; parent < groups.size(); ++parent) {
    int count = 0;
    SHOAL_NETCDF(nc_inq_grps, groups[parent].id, &count, nullptr);
    std::vector<int> children(count);
    SHOAL_NETCDF(nc_inq_grps, groups[parent].id, &count, children.data());
    for (const auto child : children) {
      Name name{};
      SHOAL_NETCDF(nc_inq_grpname, child, name.data());
      groups.push_back({child, groups[parent].prefix + name.data() + "/"});
    }
  }
  return groups;
}

std::vector<NetcdfVariable> NetcdfFile::variables() const {
  std::vector<NetcdfVariable> variables;
  for (const auto& group : groups()) {
    int count = 0;
    SHOAL_NETCDF(nc_inq_nvars, group.id, &count);
    for (int variable = 0; variable < count; ++variable) {
      Name name{};
      SHOAL_NETCDF(nc_inq_varname, group.id, variable, name.data());
      variables.push_back({group, variable, name.data()});
    }
  }
  return variables;
}

NetcdfDimensions NetcdfFile::dimensions_of(const NetcdfVariable& variable) {
  const auto group = variable.group.id;
  int rank = 0;
  SHOAL_NETCDF(nc_inq_varndims, group, variable.id, &rank);
  std::vector<int> ids(rank);
  SHOAL_NETCDF(nc_inq_vardimid, group, variable.id, ids.data());
  NetcdfDimensions dimensions;
  for (const auto dimension : ids) {
    Name name{};
    std::size_t length = 0;
    SHOAL_NETCDF(nc_inq_dim, group, dimension, name.data(), lengths_.contains(dimension) ? nullptr : &length);
    dimensions.shape.push_back(lengths_.emplace(dimension, length).first->second);
    dimensions.names.emplace_back(name.data());
  }
  checked_dims(dimensions.shape);
  return dimensions;
}

}  // namespace shoal
