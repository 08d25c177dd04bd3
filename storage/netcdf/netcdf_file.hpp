// A file as libnetcdf shows it. That library loads on first use, and everything here needs an Hdf5Lock.
#pragma once

#include "core/ir/box.hpp"
#include "storage/base/file_attributes.hpp"
#include "storage/base/stamped_file.hpp"

#include <map>

namespace shoal {

struct NetcdfGroup {
  int id = 0;
  std::string prefix{};  // empty for the root, and otherwise its path and a slash
};

struct NetcdfVariable {
  NetcdfGroup group{};
  int id = 0;
  std::string own_name{};

  std::string name() const { return group.prefix + own_name; }
  // Nothing for text, and for the types that a file defines.
  std::optional<DType> dtype() const;
  std::vector<FileAttribute> attributes() const;
  // Row-major, in the machine's byte order.
  void read(const Box& box, Bytes values) const;
  // What it has where nothing has been written, if it says.
  bool get_fill_value(Bytes item) const;
};

struct NetcdfDimensions {
  Dims shape{};
  std::vector<std::string> names{};
};

class NetcdfFile {
 public:
  explicit NetcdfFile(const StampedFile& file);
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;
  ~NetcdfFile();

  NetcdfGroup root() const { return {id_}; }
  // At any depth, with the root.
  std::vector<NetcdfGroup> groups() const;
  std::vector<NetcdfVariable> variables() const;
  NetcdfDimensions dimensions_of(const NetcdfVariable& variable);

 private:
  int id_ = 0;
  // libnetcdf finds the length of an unlimited dimension by looking at every variable.
  std::map<int, std::int64_t> lengths_;
};

std::vector<FileAttribute> netcdf_attributes(const NetcdfGroup& group);

}  // namespace shoal
