#include "storage/npy/npy_chunks.hpp"

#include "core/ir/dtype_table.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/file_size_limit.hpp"
#include "core/os/system.hpp"
#include "device/device.hpp"
#include "storage/base/host_box.hpp"

#include <fcntl.h>

#include <algorithm>

namespace shoal {
namespace {

// A GPU's chunk passes through host memory in parts of this size, since no memory limit counts that buffer. Unlike
// the slabs of read_box, a part may end inside a row.
constexpr std::size_t staged_bytes = 16 << 20;

using PartHook = std::function<void(std::size_t first, Bytes part)>;

NpyChunk check_npy(const RoutineCall& call, Bytes bytes) {
  const auto& [name, dtype, texts] = call.routine;
  require_of_call(texts.size() == 2);
  auto region = decode_file_region(call.arguments);
  sized(bytes, region.box.shape, dtype);
  return {texts[0], texts[1], dtype, std::move(region), bytes};
}

Descriptor open_shared(const NpyChunk& chunk, int access) {
  Descriptor opened(open(chunk.path.c_str(), access | O_CLOEXEC | O_NONBLOCK));
  if (!opened) {
    fail(Errc::io, "cannot open {} on {}: {}; every worker must see it at that path", chunk.name, host_name(),
         errno_text());
  }
  return opened;
}

// Moves the chunk through `buffer`, one part after another, by repeating pread or pwrite. `before` and `after` see each
// part, with its offset in the chunk. Returns false if the file ends first.
bool move_parts(const NpyChunk& chunk, Bytes buffer, const char* verb, auto move, const PartHook& before,
                const PartHook& after) {
  const auto& region = chunk.region;
  bool complete = true;
  for_each_run(region.shape, region.box, item_bytes(chunk.dtype), [&](auto in_file, auto in_chunk, auto count) {
    for (std::size_t done = 0; complete && done < count;) {
      const auto at = (in_chunk + done) % buffer.size();
      const auto first = in_chunk + done - at;
      const auto part = buffer.first(std::min(buffer.size(), chunk.bytes.size() - first));
      if (at == 0 && before) before(first, part);
      const auto wanted = std::min(count - done, part.size() - at);
      const auto moved = TEMP_FAILURE_RETRY(move(&part[at], wanted, region.data_offset + in_file + done));
      if (moved < 0) fail(Errc::io, "cannot {} {}: {}", verb, chunk.name, write_error_text());
      complete = moved > 0;
      done += moved;
      if (at + moved == part.size() && after) after(first, part);
    }
  });
  return complete;
}

// Gives values the form that kernels expect.
void normalise(const NpyChunk& chunk, Bytes values) {
  if (chunk.region.big_endian) swap_bytes(values, chunk.dtype);
  if (chunk.dtype != DType::boolean) return;
  for (auto& value : values) value = std::min(value, std::byte{1});
}

void read_through(const NpyChunk& chunk, Bytes buffer, const PartHook& deliver) {
  const auto source = open_shared(chunk, O_RDONLY);
  const bool complete = move_parts(chunk, buffer, "read", std::bind_front(pread, source.get()), {}, deliver);
  if (!complete || FileStamp::of(source.get()) != chunk.region.stamp) {
    fail(Errc::data_lost, "{} has changed since open_npy, or is another file on {}", chunk.name, host_name());
  }
}

void write_through(const NpyChunk& chunk, Bytes buffer, const PartHook& fill) {
  const auto target = open_shared(chunk, O_WRONLY);
  const bool complete = move_parts(chunk, buffer, "write", std::bind_front(pwrite, target.get()), fill, {});
  // A network file system reports a failed write only when a descriptor is closed.
  if (!complete || close(dup(target.get())) != 0) fail(Errc::io, "cannot write {}: {}", chunk.name, errno_text());
}

}  // namespace

NpyChunk check_npy_read(const RoutineCall& call) { return check_npy(call, call.output); }

void read_npy_on_cpu(Device& /*device*/, const NpyChunk& chunk) {
  if (!chunk.bytes.empty()) read_through(chunk, chunk.bytes, [&](std::size_t, Bytes part) { normalise(chunk, part); });
}

void read_npy_on_gpu(Device& device, const NpyChunk& chunk) {
  if (chunk.bytes.empty()) return;
  const auto size = std::min(chunk.bytes.size(), staged_bytes);
  const auto staging = device.allocate_staging(static_cast<std::int64_t>(size));
  read_through(chunk, {staging.get(), size}, [&](std::size_t first, Bytes part) {
    normalise(chunk, part);
    device.copy(&chunk.bytes[first], part.data(), std::ssize(part));
    device.finish();
  });
}

NpyChunk check_npy_write(const RoutineCall& call) {
  require_of_call(call.inputs.size() == 1);
  return check_npy(call, call.inputs[0]);
}

void write_npy_on_cpu(Device& /*device*/, const NpyChunk& chunk) {
  if (!chunk.bytes.empty()) write_through(chunk, chunk.bytes, {});
}

void write_npy_on_gpu(Device& device, const NpyChunk& chunk) {
  if (chunk.bytes.empty()) return;
  const auto size = std::min(chunk.bytes.size(), staged_bytes);
  const auto staging = device.allocate_staging(static_cast<std::int64_t>(size));
  write_through(chunk, {staging.get(), size}, [&](std::size_t first, Bytes part) {
    device.copy(part.data(), &chunk.bytes[first], std::ssize(part));
    device.finish();
  });
}

}  // namespace shoal
