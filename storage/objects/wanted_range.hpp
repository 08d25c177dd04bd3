#pragma once

#include "core/base/fail.hpp"
#include "storage/objects/object_store.hpp"

#include <algorithm>

namespace shoal {

// The bytes of an object that answer a request.
struct WantedRange {
  std::int64_t first = 0;
  std::int64_t count = 0;

  static WantedRange of(const ObjectRequest& request, std::int64_t size_bytes) {
    const auto first = std::clamp<std::int64_t>(request.offset + (request.offset < 0 ? size_bytes : 0), 0, size_bytes);
    const auto rest = size_bytes - first;
    return {first, request.offset < 0 ? rest : std::clamp<std::int64_t>(request.length.value_or(rest), 0, rest)};
  }
};

[[noreturn]] inline void refuse_large_object(std::string_view name, std::int64_t limit_bytes) {
  fail(Errc::invalid_argument, "{} is too large: it may have at most {} bytes", name, limit_bytes);
}

}  // namespace shoal
