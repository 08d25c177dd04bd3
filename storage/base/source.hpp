// What every format that shoal reads provides: a Source in the client, and a BoxReader in each task.
#pragma once

#include "core/ir/routine.hpp"
#include "core/ir/words.hpp"
#include "storage/base/host_box.hpp"

#include <memory>

namespace shoal {

// An array in a file or a store, as it was when it was opened.
struct StoredSource {
  // Its name is a row of routines/table.cpp, and its texts tell a worker where the array is.
  Routine routine{};
  Dims shape{};
  // The shape of what is decoded in one go. Empty if the array is stored in one row-major piece.
  Dims stored_chunk{};
  // The shape of a file that holds several stored chunks, if there are such. Automatic chunks are multiples of it.
  Dims shard{};
  // The array that the user gets is the transpose of the one that is described here.
  bool is_transposed = false;
  std::string attributes = "{}";  // as JSON
  // The names of the attributes that are stored as float32. Unpacked values then get that dtype too.
  std::vector<std::string> float32_attributes{};
  // Equal keys promise that `arguments` is the same.
  Words key{};
  // What the task that reads this box must know besides the texts. It may be left empty.
  std::function<Words(const Box& box)> arguments{};
};

// The reading of one task. Errors name the file, the stored chunk and the cause.
class BoxReader {
 public:
  BoxReader() = default;
  BoxReader(const BoxReader&) = delete;
  BoxReader& operator=(const BoxReader&) = delete;
  virtual ~BoxReader() = default;

  // Puts these parts in their places in `into`, in the machine's byte order. They are not empty, and lie within both
  // `into` and the task's box. No two touch one stored chunk.
  virtual void read(std::span<const Box> parts, const HostBox& into) = 0;
  // Comes after the last read. Throws Errc::data_lost if the source has changed since it was opened.
  virtual void finish() = 0;
};

// Gets the source's routine, the task's box, and the source's arguments for that box.
using OpenReader = std::unique_ptr<BoxReader> (*)(const Routine& routine, const Box& box,
                                                  std::span<const std::int64_t> arguments);

}  // namespace shoal
