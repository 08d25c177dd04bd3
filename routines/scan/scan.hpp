// Running sums along one axis of a chunk, in the order that spans.hpp describes. Floats keep their dtype, and integers
// become 64-bit ones. The sums of spans are 64-bit for both.
//
// Arguments: outer, length, inner, the length of a span, and a ScanStep.
// Inputs: the values. For ScanStep::within_frames also the sum of each span, the running sum at the end of each span,
// and, unless the lines begin in this chunk, those ends for the chunk before.
#pragma once

#include "core/ir/dtype_table.hpp"
#include "routines/scan/spans.hpp"

#include <cstddef>
#include <span>

namespace shoal {

enum class ScanStep : std::uint8_t {
  whole_lines,    // the running sums of lines that lie in one chunk
  span_sums,      // only the sum of each span
  within_frames,  // the running sums of lines whose spans' sums have been scanned
};

struct Scan {
  AroundAxis shape;
  std::int64_t span_length;
  std::int64_t spans;  // in each line
  DType dtype;         // of the input
  ScanStep step;
  const void* input;
  void* output;
  const void* sums = nullptr;
  const void* ends = nullptr;
  const void* earlier_ends = nullptr;
  std::int64_t earlier_spans = 0;
  std::byte* scratch = nullptr;

  SHOAL_BOTH_DEVICES std::int64_t length_of(std::int64_t span) const {
    const auto rest = shape.length - span * span_length;
    return rest < span_length ? rest : span_length;
  }
  // The index of a span's first element in the input and among the running sums.
  SHOAL_BOTH_DEVICES std::int64_t start_of(std::int64_t slab, std::int64_t span, std::int64_t line) const {
    return (slab * shape.length + span * span_length) * shape.inner + line;
  }
  // The index of a span among the sums and the ends.
  SHOAL_BOTH_DEVICES std::int64_t index_of(std::int64_t slab, std::int64_t span, std::int64_t line) const {
    return (slab * spans + span) * shape.inner + line;
  }

  template <class Sum>
  SHOAL_BOTH_DEVICES Frame<Sum> frame_of(std::int64_t slab, std::int64_t span, std::int64_t line) const {
    if (step != ScanStep::within_frames) return Frame<Sum>::none();
    const auto at = index_of(slab, span, line);
    auto carry = empty_sum<Sum>();
    if (span > 0) {
      carry = static_cast<const Sum*>(ends)[at - shape.inner];
    } else if (earlier_spans > 0) {
      carry = static_cast<const Sum*>(earlier_ends)[((slab + 1) * earlier_spans - 1) * shape.inner + line];
    }
    return {carry, static_cast<const Sum*>(sums)[at], static_cast<const Sum*>(ends)[at]};
  }
};

// Calls visitor(T{}) with the type as which a scan reads the dtype. Dtypes that give the same bits share their code.
template <class Visitor>
void visit_scanned(DType dtype, Visitor visitor) {
  visit_built_in(dtype, [&]<class T>(T) {
    using Wide = std::conditional_t<std::is_integral_v<T> && sizeof(T) == 8, std::uint64_t, T>;
    visitor(std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, Wide>{});
  });
}

inline DType running_sum_dtype(DType dtype) { return is_float(dtype) ? dtype : info(dtype).accumulator; }

// A pass reads the input once. It takes whole lines only if each is one span.
using ScanPass = void (*)(Device& device, const Scan& scan);
// Does any step in as many passes as it needs.
void scan_in_passes(Device& device, const Scan& scan, ScanPass pass);
void scan_groups_on_gpu(Device& device, const Scan& scan);

Scan check_scan(const RoutineCall& call);
void scan_on_cpu(Device& device, const Scan& scan);
void scan_on_gpu(Device& device, const Scan& scan);
std::int64_t scan_scratch(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
