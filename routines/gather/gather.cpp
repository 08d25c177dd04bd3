#include "routines/gather/gather.hpp"

#include "routines/base/routine_call.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace shoal {
namespace {

void copy_rows(const Gather& gather) {
  const auto row_bytes = gather.row_bytes;
  // The hardware cannot foresee the rows, so each is asked for some time before it is copied.
  constexpr std::int64_t ahead = 16;
  const auto asked_bytes = std::min<std::int64_t>(row_bytes, 256);
  std::array<const std::byte*, ahead> rows{};
  auto* to = gather.output;
  for (std::int64_t outer = 0; outer < gather.outer; ++outer) {
    for (std::int64_t position = 0; position < gather.count + ahead; ++position) {
      auto& row = rows[position % ahead];
      if (position >= ahead) {
        if (row != nullptr) std::memcpy(to, row, row_bytes);
        to += row_bytes;
      }
      row = position < gather.count ? gather.row(gather.sources, outer, position) : nullptr;
      for (std::int64_t at = 0; row != nullptr && at < asked_bytes; at += 64) __builtin_prefetch(row + at);
    }
  }
}

// Finds the source of an index without a search. It cuts the axis into equal stretches, and keeps the source in which
// each starts. Few stretches reach into another.
class SourceGuide {
 public:
  explicit SourceGuide(const Gather& gather) : sources_(gather.sources) {
    const auto last = std::max<std::int64_t>(sources_[gather.source_count].first - sources_->first - 1, 0);
    const auto stretches = std::clamp<std::int64_t>(gather.outer * gather.count / 8, 1, most_stretches);
    shift_ = static_cast<int>(std::bit_width<std::uint64_t>(last / stretches));
    std::uint8_t source = 0;
    for (std::int64_t stretch = 0; stretch <= last >> shift_; ++stretch) {
      const auto start = sources_->first + (stretch << shift_);
      while (source + 1 < gather.source_count && sources_[source + 1].first <= start) ++source;
      first_sources_[stretch] = source;
    }
  }

  // Some source has the index, which is `offset` beyond the first of all.
  const Gather::Source* find(std::int64_t index, std::uint64_t offset) const {
    const auto* source = sources_ + first_sources_[offset >> shift_];
    while (source[1].first <= index) [[unlikely]]
      ++source;
    return source;
  }

 private:
  static constexpr std::int64_t most_stretches = 4096;

  const Gather::Source* sources_;
  int shift_;
  std::array<std::uint8_t, most_stretches> first_sources_;
};

// For rows of one word. While the indexes stay in one source, the loop is so short that a CPU overlaps their misses by
// itself. Where they leave it, a batch of rows is found and asked for, and then copied.
template <class Word, class Index>
void copy_words(const Gather& gather) {
  constexpr std::int64_t batch_rows = 128;
  static constexpr std::array<std::byte, sizeof(Word)> no_row{};
  const auto* indexes = static_cast<const Index*>(gather.indexes);
  const auto first = gather.sources[0].first;
  const auto length = static_cast<std::uint64_t>(gather.sources[gather.source_count].first - first);
  const SourceGuide guide(gather);
  const auto* source = gather.sources;
  for (std::int64_t outer = 0; outer < gather.outer; ++outer) {
    auto* to = gather.output + outer * gather.count * sizeof(Word);
    const auto copy = [to](std::int64_t position, const std::byte* row) {
      std::memcpy(to + position * sizeof(Word), row, sizeof(Word));
    };
    for (std::int64_t position = 0; position < gather.count;) {
      const auto own_first = static_cast<std::uint64_t>(source->first);
      const auto own_length = source[1].first - own_first;
      const auto* line = source->data + outer * own_length * sizeof(Word);
#pragma GCC unroll 4
      for (const auto end = gather.count; position < end; ++position) {
        const auto offset = static_cast<std::uint64_t>(indexes[position]) - own_first;
        if (offset >= own_length) break;
        copy(position, line + offset * sizeof(Word));
      }

      const auto count = std::min(gather.count - position, batch_rows);
      std::array<const std::byte*, batch_rows> rows;
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t index = indexes[position + i];
        const auto offset = static_cast<std::uint64_t>(index) - first;
        if (offset >= length) [[unlikely]] {
          rows[i] = no_row.data();
          continue;
        }
        source = guide.find(index, offset);
        rows[i] = source->data + (outer * (source[1].first - source->first) + index - source->first) * sizeof(Word);
        __builtin_prefetch(rows[i]);
      }
      for (std::int64_t i = 0; i < count; ++i) copy(position++, rows[i]);
    }
  }
}

}  // namespace

Gather check_gather(const RoutineCall& call) {
  const auto arguments = call.arguments;
  const auto sources = std::ssize(call.inputs) - 1;
  require_of_call(sources >= 1 && sources <= max_gather_sources && std::ssize(arguments) == sources + 4);
  const auto [outer, inner, index_bytes] = std::tuple(arguments[0], arguments[1], arguments[2]);
  const auto bounds = arguments.subspan(3);
  require_of_call((index_bytes == 4 || index_bytes == 8) && bounds[0] >= 0 && std::ranges::is_sorted(bounds));
  const auto count = std::ssize(call.inputs[0]) / index_bytes;
  auto* output = sized(call.output, {outer, count, inner}, call.routine.dtype);
  Gather gather{outer,
                count,
                inner * item_bytes(call.routine.dtype),
                call.inputs[0].data(),
                index_bytes == 8,
                static_cast<int>(sources),
                output,
                {}};
  for (std::int64_t i = 0; i < sources; ++i)
    gather.sources[i] = {sized(call.inputs[i + 1], {outer, bounds[i + 1] - bounds[i], inner}, call.routine.dtype),
                         bounds[i]};
  gather.sources[sources].first = bounds.back();
  return gather;
}

void gather_on_cpu(Device& /*device*/, const Gather& gather) {
  const auto copy = [&]<class Word>(Word) {
    gather.has_wide_indexes ? copy_words<Word, std::int64_t>(gather) : copy_words<Word, std::int32_t>(gather);
  };
  switch (gather.row_bytes) {
    case 1:
      return copy(std::uint8_t{});
    case 2:
      return copy(std::uint16_t{});
    case 4:
      return copy(std::uint32_t{});
    case 8:
      return copy(std::uint64_t{});
    default:
      return copy_rows(gather);
  }
}

}  // namespace shoal
