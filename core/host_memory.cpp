#include "core/host_memory.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace shoal {

HostMemory allocate_host(std::int64_t size_bytes) {
  constexpr std::size_t huge_page_bytes = 2 << 20;
  const auto size = std::max<std::size_t>(static_cast<std::size_t>(size_bytes), 1);
  const bool huge = size >= 2 * huge_page_bytes;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page_bytes : 64, size) != 0) {
    fail(Errc::out_of_memory, "cannot allocate {} of host memory", format_bytes(size_bytes));
  }
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), std::free};
}

}  // namespace shoal
