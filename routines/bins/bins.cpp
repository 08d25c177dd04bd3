#include "routines/bins/bins.hpp"

#include "routines/base/routine_call.hpp"

#include <array>

namespace shoal {
namespace {

// A Routine with edges has the bytes of these as its texts. The edges are left out if they are an input.
constexpr std::size_t ruler_text = 0;
constexpr std::size_t edges_text = 1;

// Low, scale, clearance and reach.
using RulerNumbers = std::array<double, 4>;

std::string text_of(std::span<const double> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

// A text of two or more numbers is on the heap, and so is aligned for them.
const double* numbers_in(const std::string& text, std::size_t count) {
  require_of_call(count >= 2 && text.size() == count * sizeof(double));
  return reinterpret_cast<const double*>(text.data());
}

}  // namespace

Routine histogram_routine(DType dtype, std::span<const double> edges) {
  const auto ruler =
      visit_built_in(dtype, [&]<class T>(T) { return fit_ruler<RealOf<T>>(edges).template as<double>(); });
  const RulerNumbers numbers{ruler.low, ruler.scale, ruler.clearance, static_cast<double>(ruler.reach)};
  Routine routine{"histogram", dtype, {text_of(numbers)}};
  if (std::ssize(edges) <= max_edges_in_routine) routine.texts.push_back(text_of(edges));
  return routine;
}

Bins check_bins(const RoutineCall& call) {
  const auto& [name, dtype, texts] = call.routine;
  const auto bin_count = static_cast<std::int32_t>(WordReader(call.arguments).next_up_to(max_bins));
  const bool has_edges = !texts.empty();
  const bool edges_are_input = texts.size() == 1;
  require_of_call(call.inputs.size() == (edges_are_input ? 2 : 1) && (has_edges ? bin_count > 0 : !is_float(dtype)));
  const auto length = has_edges ? bin_count : bin_count + 1;
  Bins bins{.count = std::ssize(call.inputs[0]) / item_bytes(dtype),
            .bins = bin_count,
            .dtype = dtype,
            .input = call.inputs[0].data(),
            .counts = reinterpret_cast<std::int64_t*>(sized(call.output, {length}, DType::int64)),
            .length = length,
            .scratch = call.scratch.data()};
  if (!has_edges) return bins;

  const auto* ruler = numbers_in(texts[ruler_text], RulerNumbers{}.size());
  require_of_call(ruler[3] >= 0 && ruler[3] <= bin_count && (edges_are_input || bin_count < max_edges_in_routine));
  bins.ruler = {ruler[0], ruler[1], ruler[2], static_cast<std::int32_t>(ruler[3])};
  bins.edges_are_on_host = !edges_are_input;
  bins.edges = edges_are_input ? reinterpret_cast<double*>(sized(call.inputs[1], {bin_count + 1}, DType::float64))
                               : numbers_in(texts[edges_text], bin_count + 1);
  return bins;
}

// A copy of the Routine's edges.
std::int64_t bins_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> /*arguments*/) {
  return routine.texts.size() > edges_text ? std::ssize(routine.texts[edges_text]) : 0;
}

}  // namespace shoal
