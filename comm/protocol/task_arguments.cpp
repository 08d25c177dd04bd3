#include "comm/protocol/task_arguments.hpp"

#include "comm/protocol/task_messages.hpp"
#include "core/base/byte_size.hpp"

#include <cstring>

namespace shoal::tasks {
namespace {

using Offset = std::uint32_t;

void append(std::string& packed, const auto& value) {
  packed.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void require(bool holds) {
  if (!holds) fail(Errc::invalid_argument, "malformed task: its arguments do not add up");
}

}  // namespace

std::string pack_arguments(std::string encoded, std::span<const std::size_t> gaps) {
  if (const auto total = encoded.size() + gaps.size() * sizeof(Offset); total > max_argument_bytes) {
    fail(Errc::invalid_argument, "a task's arguments take {}, and the limit is {}; scatter the large ones",
         format_bytes(static_cast<std::int64_t>(total)), format_bytes(max_argument_bytes));
  }
  for (const auto gap : gaps) append(encoded, static_cast<Offset>(gap));
  return encoded;
}

void unpack_arguments(std::string_view packed, std::size_t gap_count, std::vector<std::string_view>& into) {
  require(gap_count <= packed.size() / sizeof(Offset));
  const auto end = packed.size() - gap_count * sizeof(Offset);
  into.clear();
  Offset start = 0;
  for (auto at = end; at < packed.size(); at += sizeof(Offset)) {
    Offset gap = 0;
    std::memcpy(&gap, &packed[at], sizeof gap);
    require(start <= gap && gap <= end);
    into.push_back(packed.substr(start, gap - start));
    start = gap;
  }
  into.push_back(packed.substr(start, end - start));
}

ChunkArguments ChunkArguments::unpack(std::string_view packed) {
  ChunkId chunk;
  require(packed.size() >= sizeof chunk);
  packed.copy(reinterpret_cast<char*>(&chunk), sizeof chunk);
  return {chunk, packed.substr(sizeof chunk)};
}

std::string ChunkArguments::pack() const {
  std::string packed;
  append(packed, chunk);
  return packed.append(head);
}

}  // namespace shoal::tasks
