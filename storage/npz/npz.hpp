#pragma once

#include "storage/base/source.hpp"

#include <shoal/contents.hpp>

namespace shoal {

StoredSource open_npz_source(const std::filesystem::path& path, const std::string& name);
std::unique_ptr<BoxReader> open_npz_reader(const Routine& routine, const Box& box,
                                           std::span<const std::int64_t> arguments);
Contents inspect_npz(const std::filesystem::path& path);

}  // namespace shoal
