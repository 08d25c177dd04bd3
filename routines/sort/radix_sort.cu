#include "routines/base/gpu_launch.hpp"
#include "routines/sort/gpu_sorts.hpp"

#include <cub/device/device_radix_sort.cuh>

namespace shoal {

template <class Key>
void radix_sort(Device& device, Workspace& workspace, KeyLines<Key>& lines) {
  const auto length = static_cast<int>(lines.length);
  auto* stream = static_cast<cudaStream_t>(stream_of(device));
  cub::DoubleBuffer<Key> keys;
  cub::DoubleBuffer<std::uint32_t> positions;
  std::size_t room_bytes = 0;
  const auto sort_line = [&](std::int64_t line, void* room) {
    const auto first = line * length;
    keys = {lines.keys.sorted + first, lines.keys.spare + first};
    if constexpr (std::is_unsigned_v<Key>) {
      positions = {lines.positions.sorted + first, lines.positions.spare + first};
      return cub::DeviceRadixSort::SortPairs(room, room_bytes, keys, positions, length, 0, lines.key_bits, stream);
    } else {
      return cub::DeviceRadixSort::SortKeys(room, room_bytes, keys, length, 0, lines.key_bits, stream);
    }
  };
  check_cuda(sort_line(0, nullptr), "plan a sort");
  auto* room = workspace.take(room_bytes);
  for (std::int64_t line = 0; line < lines.lines; ++line) check_cuda(sort_line(line, room), "sort");
  // Lines of one length take as many passes.
  if (keys.selector != 0) std::swap(lines.keys.sorted, lines.keys.spare);
  if (positions.selector != 0) std::swap(lines.positions.sorted, lines.positions.spare);
}

template void radix_sort(Device&, Workspace&, KeyLines<float>&);
template void radix_sort(Device&, Workspace&, KeyLines<double>&);
template void radix_sort(Device&, Workspace&, KeyLines<std::int32_t>&);
template void radix_sort(Device&, Workspace&, KeyLines<std::int64_t>&);
template void radix_sort(Device&, Workspace&, KeyLines<std::uint32_t>&);
template void radix_sort(Device&, Workspace&, KeyLines<std::uint64_t>&);

}  // namespace shoal
