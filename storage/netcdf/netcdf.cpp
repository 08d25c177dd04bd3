// libnetcdf says what a file holds, and reads the values of a classic one. Those of NetCDF-4 are read as the HDF5
// datasets that they are, which lets threads decode them side by side.
//
// A task's words are the file's stamp and the variable's number, or for NetCDF-4 those of HDF5, which are more.
#include "storage/netcdf/netcdf.hpp"

#include "storage/base/file_reader.hpp"
#include "storage/hdf5/hdf5.hpp"
#include "storage/hdf5/hdf5_file.hpp"
#include "storage/hdf5/hdf5_source.hpp"
#include "storage/netcdf/classic_header.hpp"
#include "storage/netcdf/netcdf_file.hpp"

#include <algorithm>

namespace shoal {
namespace {

std::vector<std::int64_t> variable_ends(const StampedFile& file) {
  for (std::int64_t size_bytes = 64 << 10; size_bytes <= max_classic_header_bytes; size_bytes *= 4) {
    if (auto ends = classic_variable_ends(file.text_at(0, size_bytes))) return std::move(*ends);
    if (size_bytes >= file.size_bytes()) fail(Errc::invalid_argument, "the file is truncated inside its header");
  }
  fail(Errc::invalid_argument, "the file's header is over the limit of 64 MiB");
}

// libnetcdf would follow a cycle of groups until its stack overflows.
void require_tree(const Hdf5File& file) {
  for (const auto& link : file.links()) {
    const auto object = file.find(link.name);
    if (!object) continue;
    const auto facts = hdf5_object_info(object.get());
    if (facts.type == H5O_TYPE_GROUP && (!link.is_hard || facts.rc > 1))
      fail(Errc::invalid_argument, "the file is HDF5 but not NetCDF, since its group {:?} has two names", link.name);
  }
}

// A file of either kind, with what libnetcdf does not tell of it.
class OpenNetcdf {
 public:
  explicit OpenNetcdf(const StampedFile& file) : file_(file) {
    const auto format = file.format();
    if (format == FileFormat::netcdf_classic) {
      ends_ = variable_ends(file);
    } else if (format == FileFormat::hdf5) {
      require_tree(hdf5_.emplace(file));
    } else {
      fail(Errc::invalid_argument, "the file is not NetCDF");
    }
    netcdf_.emplace(file);
  }

  StoredSource source(const std::string& name) {
    std::vector<std::string> present;
    for (const auto& variable : netcdf_->variables()) {
      const auto& each = present.emplace_back(variable.name());
      if (name == each || name == "/" + each) return hdf5_ ? hdf5_source(variable) : classic_source(variable);
    }
    refuse_absent_array(std::move(present));
  }

  Contents contents() {
    Contents contents{.format = hdf5_ ? "NetCDF-4" : "NetCDF classic"};
    for (const auto& group : netcdf_->groups()) {
      contents.groups.push_back(
          {group.prefix.substr(0, group.prefix.rfind('/')), format_attributes(netcdf_attributes(group))});
    }
    for (const auto& variable : netcdf_->variables()) {
      try {
        contents.arrays.push_back(info_of(variable));
      } catch (const Error& error) {
        contents.arrays.push_back({.name = variable.name(), .problem = error.what()});
      }
    }
    std::ranges::sort(contents.groups, {}, &GroupInfo::name);
    std::ranges::sort(contents.arrays, {}, &ArrayInfo::name);
    return contents;
  }

 private:
  ArrayInfo info_of(const NetcdfVariable& variable) {
    auto info = hdf5_ ? dataset_of(variable).info() : classic_info(variable);
    auto dimensions = netcdf_->dimensions_of(variable);
    info.name = variable.name();
    info.shape = dimensions.shape;
    info.dimension_names = std::move(dimensions.names);
    info.attributes = format_attributes(variable.attributes());
    return info;
  }

  // The dataset has another name if a dimension has taken the variable's.
  Hdf5Dataset dataset_of(const NetcdfVariable& variable) const {
    auto renamed = hdf5_->find(variable.group.prefix + "_nc4_non_coord_" + variable.own_name);
    return renamed ? Hdf5Dataset(std::move(renamed)) : hdf5_->dataset(variable.name());
  }

  StoredSource hdf5_source(const NetcdfVariable& variable) {
    const auto dataset = dataset_of(variable);
    const auto& layout = dataset.layout();
    const auto shape = netcdf_->dimensions_of(variable).shape;
    if (shape.size() != layout.shape.size()) fail(Errc::io, "its dimensions do not fit its dataset");
    // An unlimited dimension is as long as the longest variable along it.
    Hdf5Item beyond{};
    if (layout.problem.empty() && product(shape) > 0 && shape != layout.shape) {
      const auto item = std::as_writable_bytes(std::span(beyond));
      Box last{shape, Dims(shape.size(), 1)};
      for (auto& index : last.start) --index;
      if (!variable.get_fill_value(item)) variable.read(last, item);
    }
    auto source = dataset_source(file_, variable.name(), dataset, shape, beyond);
    source.routine.name = "open_netcdf";
    return source;
  }

  ArrayInfo classic_info(const NetcdfVariable& variable) const {
    const auto dtype = variable.dtype();
    if (!dtype) return {.dtype = "char", .problem = "its dtype (char) is not supported"};
    ArrayInfo info{.dtype = std::string(to_string(*dtype))};
    if (std::cmp_greater_equal(variable.id, ends_.size())) fail(Errc::io, "the file's header is malformed");
    if (const auto end = ends_[variable.id]; end > file_.size_bytes())
      info.problem = fmt::format("the file is truncated: it needs {} bytes, and has {}", end, file_.size_bytes());
    return info;
  }

  StoredSource classic_source(const NetcdfVariable& variable) {
    if (const auto info = classic_info(variable); !info.problem.empty())
      fail(Errc::invalid_argument, "{}", info.problem);
    auto source = file_source("open_netcdf", file_, variable.name(), *variable.dtype(),
                              netcdf_->dimensions_of(variable).shape, {variable.id});
    set_packing(source, variable.attributes());
    return source;
  }

  const StampedFile& file_;
  Hdf5Lock lock_;
  std::vector<std::int64_t> ends_;
  std::optional<Hdf5File> hdf5_;
  std::optional<NetcdfFile> netcdf_;
};

class ClassicReader final : public FileReader {
 public:
  ClassicReader(const Routine& routine, WordReader words)
      : FileReader(routine, words), variable_(static_cast<int>(words.next_up_to(max_classic_header_bytes))) {}

 private:
  void read_parts(std::span<const Box> parts, const HostBox& into) override {
    const Hdf5Lock lock;
    NetcdfFile opened(file());
    const NetcdfVariable variable{opened.root(), variable_};
    if (variable.dtype() != dtype() || opened.dimensions_of(variable).shape.size() != into.box.shape.size())
      fail(Errc::data_lost, "it is no longer the variable that was opened");
    for (const auto& part : parts) fill_packed(into, part, part, [&](Bytes values) { variable.read(part, values); });
  }

  int variable_;
};

}  // namespace

StoredSource open_netcdf_source(const std::filesystem::path& path, const std::string& name) {
  const StampedFile file(path);
  return file.reading(name, [&] { return OpenNetcdf(file).source(name); });
}

std::unique_ptr<BoxReader> open_netcdf_reader(const Routine& routine, const Box& box,
                                              std::span<const std::int64_t> arguments) {
  if (arguments.size() != StampedFile::stamp_words + 1) return open_hdf5_reader(routine, box, arguments);
  return std::make_unique<ClassicReader>(routine, WordReader(arguments));
}

Contents inspect_netcdf(const std::filesystem::path& path) {
  const StampedFile file(path);
  return file.reading({}, [&] { return OpenNetcdf(file).contents(); });
}

}  // namespace shoal
