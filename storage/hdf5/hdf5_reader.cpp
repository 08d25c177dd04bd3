#include "storage/base/file_reader.hpp"
#include "storage/base/scratch_bytes.hpp"
#include "storage/hdf5/hdf5.hpp"
#include "storage/hdf5/hdf5_file.hpp"
#include "storage/hdf5/hdf5_source.hpp"

#include <algorithm>
#include <bit>

namespace shoal {
namespace {

// One turn at the lock fetches about this much, and at least one chunk.
constexpr std::int64_t batch_bytes = 16 << 20;
constexpr std::size_t batch_chunks = 1024;

// What is wanted of one stored chunk.
struct WantedChunk {
  Box chunk;
  Box part;
  std::size_t stored_bytes = 0;  // zero if libhdf5 reads it
  std::uint32_t skipped_filters = 0;
};

class Hdf5Reader final : public FileReader {
 public:
  Hdf5Reader(const Routine& routine, std::size_t rank, WordReader words)
      : FileReader(routine, words),
        token_(std::bit_cast<H5O_token_t>(std::array{words.next(), words.next()})),
        beyond_{words.next(), words.next()},
        whole_{Dims(rank), next_dims(words, rank)},
        chunk_(next_dims(words, words.done() ? 0 : rank)) {
    if (product(chunk_) == 0) fail(Errc::invalid_argument, "malformed task: its stored chunks are empty");
  }

 private:
  void read_parts(std::span<const Box> parts, const HostBox& into) override {
    for (const auto& part : parts) {
      const auto stored = intersection(part, whole_);
      if (stored.shape != part.shape) fill_part(into, part, std::as_bytes(std::span(beyond_)).first(into.item_bytes));
      if (product(stored.shape) == 0) continue;
      if (chunk_.empty()) {
        batch_.push_back({whole_, stored});
      } else {
        add_chunks(stored, into);
      }
    }
    read_batch(into);
  }

  void add_chunks(const Box& part, const HostBox& into) {
    const auto rank = chunk_.size();
    const auto most = std::clamp<std::size_t>(batch_bytes / into.item_bytes / product(chunk_), 1, batch_chunks);
    Dims counts(rank);
    for (std::size_t axis = 0; axis < rank; ++axis)
      counts[axis] = ceil_div(part.start[axis] % chunk_[axis] + part.shape[axis], chunk_[axis]);
    Dims index(rank);
    do {
      Box chunk{index, chunk_};
      for (std::size_t axis = 0; axis < rank; ++axis)
        chunk.start[axis] = (part.start[axis] / chunk_[axis] + index[axis]) * chunk_[axis];
      batch_.push_back({chunk, intersection(chunk, part)});
      if (batch_.size() == most) read_batch(into);
    } while (next_index(index, counts));
  }

  void read_batch(const HostBox& into) {
    if (batch_.empty()) return;
    const auto fetched = fetch_batch(into);
    for_each_raw(fetched.bytes(), [&](const WantedChunk& wanted, Bytes stored) {
      fill_packed(into, wanted.chunk, wanted.part, [&](Bytes values) {
        undo_filters(layout_.filters, wanted.skipped_filters, stored, values);
        if (layout_.type.big_endian) swap_bytes(values, dtype());
      });
    });
    batch_.clear();
  }

  // Gives the stored bytes of the chunks that are decoded outside the lock. The others are read into their places.
  ScratchBytes fetch_batch(const HostBox& into) {
    const Hdf5Lock lock;
    const Hdf5File opened(file());
    const auto dataset = opened.dataset(token_);
    layout_ = dataset.layout();
    if (!layout_.problem.empty()) fail(Errc::unavailable, "{}", layout_.problem);
    if (layout_.type.dtype != dtype() || layout_.shape != whole_.shape || layout_.chunk != chunk_)
      fail(Errc::data_lost, "it is no longer the dataset that was opened");

    std::size_t total_bytes = 0;
    for (auto& wanted : batch_) {
      naming(wanted, [&] {
        if (layout_.is_read_raw) wanted.stored_bytes = dataset.stored_bytes(wanted.chunk.start);
        // No filter makes a chunk much larger.
        if (std::cmp_greater(wanted.stored_bytes / 2, product(chunk_) * into.item_bytes + 1024))
          fail(Errc::io, "it claims {} bytes, which is far more than its values have", wanted.stored_bytes);
        if (wanted.stored_bytes == 0)
          fill_packed(into, wanted.part, wanted.part, [&](Bytes values) { dataset.read(wanted.part, values); });
      });
      total_bytes += wanted.stored_bytes;
    }
    ScratchBytes fetched(total_bytes);
    for_each_raw(fetched.bytes(), [&](WantedChunk& wanted, Bytes stored) {
      wanted.skipped_filters = dataset.read_raw(wanted.chunk.start, stored);
    });
    return fetched;
  }

  void for_each_raw(Bytes fetched, const std::function<void(WantedChunk&, Bytes)>& visit) {
    for (auto& wanted : batch_) {
      if (wanted.stored_bytes > 0) naming(wanted, [&] { visit(wanted, fetched.first(wanted.stored_bytes)); });
      fetched = fetched.subspan(wanted.stored_bytes);
    }
  }

  template <class Action>
  void naming(const WantedChunk& wanted, const Action& action) const {
    try {
      action();
    } catch (const Error& error) {
      if (chunk_.empty()) throw;
      fail(error.code(), "the chunk at {}: {}", to_string(wanted.chunk.start), error.what());
    }
  }

  H5O_token_t token_;
  Hdf5Item beyond_;
  Box whole_;
  Dims chunk_;
  Hdf5Layout layout_;
  std::vector<WantedChunk> batch_;
};

}  // namespace

std::unique_ptr<BoxReader> open_hdf5_reader(const Routine& routine, const Box& box,
                                            std::span<const std::int64_t> arguments) {
  return std::make_unique<Hdf5Reader>(routine, box.shape.size(), WordReader(arguments));
}

}  // namespace shoal
