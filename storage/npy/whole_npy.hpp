#pragma once

#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"
#include "storage/npy/npy_header.hpp"

namespace shoal {

// parse_npy_header, which also throws if a file of this size cannot hold the values.
inline NpyHeader parse_whole_npy(std::string_view start, std::int64_t size_bytes) {
  auto header = parse_npy_header(start);
  if (product(header.shape) > (size_bytes - header.data_offset) / item_bytes(header.dtype)) {
    fail(Errc::invalid_argument, "it is truncated: {} bytes are too few for the shape {}", size_bytes,
         to_string(header.shape));
  }
  return header;
}

}  // namespace shoal
