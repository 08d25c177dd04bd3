#pragma once

#include "storage/base/source.hpp"

#include <shoal/contents.hpp>

namespace shoal {

StoredSource open_hdf5_source(const std::filesystem::path& path, const std::string& name);
std::unique_ptr<BoxReader> open_hdf5_reader(const Routine& routine, const Box& box,
                                            std::span<const std::int64_t> arguments);
Contents inspect_hdf5(const std::filesystem::path& path);

}  // namespace shoal
