// Arrow's failures, as Errors.
#pragma once

#include "core/base/fail.hpp"

#include <arrow/memory_pool.h>
#include <arrow/result.h>

namespace shoal {

// Arrow's messages may quote a file, so they are escaped.
inline void check(const arrow::Status& status) {
  if (!status.ok())
    fail(status.IsOutOfMemory() ? Errc::out_of_memory : Errc::invalid_argument, "{:?}", status.message());
}

template <class T>
T value_of(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace shoal
