#include "device/cpu/fold_loops.hpp"

#include "core/base/bits.hpp"
#include "core/ir/complex_math.hpp"
#include "core/ir/fold_order.hpp"
#include "device/cpu/moves.hpp"
#include "device/cpu/op_functors.hpp"
#include "device/cpu/vectorised.hpp"

#include <algorithm>
#include <limits>

namespace shoal::cpu {
namespace {

// Inner loops of a fixed length need no code for their ends.
constexpr std::int64_t block = 16;
// A fold has too much arithmetic between its loads for the hardware to keep memory busy, so it asks this far ahead.
constexpr std::int64_t ahead_bytes = 4096;
// A segment this short stays in the nearest cache, so each block of accumulators can go through all of it in registers.
constexpr std::int64_t max_cached_length = 2048;

template <class T>
T* typed(std::byte* bytes) {
  return reinterpret_cast<T*>(bytes);
}

// How a fold gets its element i from operands of type In.
template <class In, bool multiplies>
struct Terms {
  explicit Terms(Paired operands) : first(typed<In>(operands.first)), second(typed<In>(operands.second)) {}
  In operator[](std::int64_t i) const {
    if constexpr (multiplies) return first[i] * second[i];
    return first[i];
  }
  // For the block that lies ahead of the one at i.
  void prefetch(std::int64_t i) const {
    for (std::int64_t at = 0; at < block * std::int64_t{sizeof(In)}; at += cache_line_bytes) {
      __builtin_prefetch(reinterpret_cast<const std::byte*>(first + i) + ahead_bytes + at);
      if constexpr (multiplies) __builtin_prefetch(reinterpret_cast<const std::byte*>(second + i) + ahead_bytes + at);
    }
  }

  const In* first;
  const In* second;
};

template <class Functor, class T>
T combine(T a, T b) {
  if constexpr (!is_complex_type<T>) {
    return Functor::template apply<T>(a, b, b);
  } else {
    return std::is_same_v<Functor, add_op> ? complex_ops::add(a, b) : complex_ops::multiply(a, b);
  }
}

template <class Functor, class T, class Of>
SHOAL_VECTORISED void take(Paired accumulators, Paired operands, std::int64_t count) {
  auto* folded = typed<T>(accumulators.first);
  const Of terms(operands);
  std::int64_t done = 0;
  for (; done + block <= count; done += block) {
    terms.prefetch(done);
#pragma omp simd
    for (std::int64_t i = 0; i < block; ++i) folded[done + i] = combine<Functor, T>(folded[done + i], terms[done + i]);
  }
  for (; done < count; ++done) folded[done] = combine<Functor, T>(folded[done], terms[done]);
}

template <class Functor, class T, std::size_t count>
T fold_pairs(const T* values) {
  if constexpr (count == 1) {
    return values[0];
  } else {
    std::array<T, count / 2> halved;
#pragma omp simd
    for (std::size_t i = 0; i < count / 2; ++i) halved[i] = combine<Functor, T>(values[2 * i], values[2 * i + 1]);
    return fold_pairs<Functor, T, count / 2>(halved.data());
  }
}

// The accumulators are made up to whole blocks with the identity, which changes no result.
template <class Functor, class T, class Of>
T fold_segment(const Of& terms, std::int64_t first, std::int64_t length, std::int64_t accumulators, T identity) {
  std::array<T, max_accumulators> folded;
  const auto take_block = [&](T* into, std::int64_t from) {
    terms.prefetch(from);
#pragma omp simd
    for (std::int64_t i = 0; i < block; ++i) into[i] = combine<Functor, T>(into[i], terms[from + i]);
  };
  const auto blocks = std::max<std::int64_t>(accumulators / block, 1);
  const auto in_blocks = accumulators >= block ? length / block * block : 0;
  const auto in_registers = length <= max_cached_length || blocks == 1 ? in_blocks : 0;
  for (std::int64_t at = 0; at < blocks * block; at += block) {
    std::array<T, block> own;
    own.fill(identity);
    for (auto from = at; from < in_registers; from += accumulators) take_block(own.data(), first + from);
    std::copy_n(own.data(), block, &folded[at]);
  }
  auto done = in_registers;
  for (; done < in_blocks; done += block) take_block(&folded[done & (accumulators - 1)], first + done);
  for (; done < length; ++done) {
    auto& own = folded[done & (accumulators - 1)];
    own = combine<Functor, T>(own, terms[first + done]);
  }
  if (blocks == 1) return fold_pairs<Functor, T, block>(folded.data());
  std::array<T, max_accumulators / block> of_blocks;
  of_blocks.fill(identity);
  for (std::int64_t at = 0; at < blocks; ++at) of_blocks[at] = fold_pairs<Functor, T, block>(&folded[at * block]);
  return fold_pairs<Functor, T, max_accumulators / block>(of_blocks.data());
}

template <Op op, class T>
T identity_of() {
  static const auto identity = from_bits<T>(identity_bits(op, dtype_for<T>));
  return identity;
}

template <Op op, class Functor, class T, class Of>
SHOAL_VECTORISED void fold_segments(std::byte* results, Paired operands, std::int64_t count, std::int64_t length,
                                    std::int64_t accumulators) {
  const auto identity = identity_of<op, T>();
  for (std::int64_t i = 0; i < count; ++i)
    typed<T>(results)[i] = fold_segment<Functor>(Of(operands), i * length, length, accumulators, identity);
}

template <Op op, class T>
SHOAL_VECTORISED void take_indexed(Paired accumulators, Paired operands, std::int64_t count) {
  auto* values = typed<T>(accumulators.first);
  auto* indexes = typed<std::int64_t>(accumulators.second);
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) {
    const auto best = first_extreme<op == Op::maximum, T>(
        {values[i], indexes[i]}, {typed<T>(operands.first)[i], typed<std::int64_t>(operands.second)[i]});
    values[i] = best.value;
    indexes[i] = best.index;
  }
}

// Finds the extreme first, and then looks at the indexes only in the blocks that hold it, or a NaN.
template <Op op, class T>
SHOAL_VECTORISED void index_segments(std::byte* results, Paired operands, std::int64_t count, std::int64_t length,
                                     std::int64_t /*accumulators*/) {
  constexpr std::int64_t stretch = 2 * block;
  const auto better = [](T best, T value) { return (op == Op::maximum ? value > best : value < best) ? value : best; };
  const Terms<T, false> values(operands);
  const auto* indexes = typed<std::int64_t>(operands.second);
  for (std::int64_t segment = 0; segment < count; ++segment) {
    const auto start = segment * length;
    const auto end = start + length;
    const auto rest = end - length % stretch;
    auto extreme = identity_of<op, T>();
    std::array<T, stretch> lanes;
    lanes.fill(extreme);
    for (auto first = start; first < rest; first += stretch) {
      values.prefetch(first);
      values.prefetch(first + block);
#pragma omp simd
      for (std::int64_t i = 0; i < stretch; ++i) lanes[i] = better(lanes[i], values[first + i]);
    }
    for (std::int64_t i = 0; i < stretch && rest > start; ++i) extreme = better(extreme, lanes[i]);
    for (auto i = rest; i < end; ++i) extreme = better(extreme, values[i]);

    Indexed<T> best{identity_of<op, T>(), std::numeric_limits<std::int64_t>::max()};
    const auto is_hit = [&](std::int64_t i) {
      return !(op == Op::maximum ? values[i] < extreme : values[i] > extreme);
    };
    const auto look_at = [&](std::int64_t first, std::int64_t last) {
      for (auto i = first; i < last; ++i) {
        if (is_hit(i)) best = first_extreme<op == Op::maximum, T>(best, {values[i], indexes[i]});
      }
    };
    for (auto first = start; first < rest; first += stretch) {
      int hits = 0;
#pragma omp simd reduction(| : hits)
      for (std::int64_t i = 0; i < stretch; ++i) hits |= is_hit(first + i) ? 1 : 0;
      if (hits != 0) look_at(first, first + stretch);
    }
    look_at(rest, end);
    typed<std::int64_t>(results)[segment] = best.index;
  }
}

template <Op op, class Functor, class T, class In = T, bool multiplies = false>
void set_loops(FoldLoops& loops) {
  loops.take = take<Functor, T, Terms<In, multiplies>>;
  loops.merge = take<Functor, T, Terms<T, false>>;
  loops.fold_segments = fold_segments<op, Functor, T, Terms<In, multiplies>>;
  if constexpr (op == Op::minimum || op == Op::maximum) {
    if (!loops.gives_index) return;
    loops.take = loops.merge = take_indexed<op, T>;
    loops.fold_segments = index_segments<op, T>;
  }
}

template <class T>
void set_plain_loops(FoldLoops& loops, Op op) {
  if (op == Op::add) return set_loops<Op::add, add_op, T>(loops);
  if (op == Op::multiply) return set_loops<Op::multiply, multiply_op, T>(loops);
  if constexpr (std::is_floating_point_v<T>) {
    if (op == Op::fmin) return set_loops<Op::fmin, fmin_op, T>(loops);
    if (op == Op::fmax) return set_loops<Op::fmax, fmax_op, T>(loops);
  }
  if constexpr (math::is_built_in<T>) {
    if (op == Op::minimum || op == Op::fmin) return set_loops<Op::minimum, minimum_op, T>(loops);
    set_loops<Op::maximum, maximum_op, T>(loops);
  }
}

void set_sum_loops(FoldLoops& loops, const Program& program) {
  const auto* term = &program.instructions[loops.operands[0]];
  const bool widens = term->code == Opcode::cast && program.operand_dtype(*term) == DType::float32;
  if (widens) {
    loops.operands.fill(term->operands[0]);
    term = &program.instructions[term->operands[0]];
  }
  if (term->code != Opcode::apply || (term->op != Op::multiply && term->op != Op::square)) {
    if (widens) set_loops<Op::add, add_op, double, float>(loops);
    return;
  }
  loops.operands = {term->operands[0], term->operands[term->operand_count() - 1]};
  widens ? set_loops<Op::add, add_op, double, float, true>(loops)
         : set_loops<Op::add, add_op, double, double, true>(loops);
}

}  // namespace

FoldLoops fold_loops(const Program& program, const Instruction& fold) {
  const auto dtype = program.operand_dtype(fold);
  FoldLoops loops{.operands = {fold.operands[0], fold.operands[fold.operand_count() - 1]},
                  .value_bytes = item_bytes(dtype),
                  .identity = identity_bits(fold.op, dtype),
                  .gives_index = fold.code == Opcode::fold_index};
  visit_dtype(dtype, [&]<class T>(T) {
    if constexpr (!is_half_type<T>) set_plain_loops<T>(loops, fold.op);
  });
  if (fold.op == Op::add && dtype == DType::float64) set_sum_loops(loops, program);
  for (const auto k : {0, 1}) loops.operand_bytes.at(k) = item_bytes(program.instructions[loops.operands.at(k)].dtype);
  return loops;
}

}  // namespace shoal::cpu
