#include "modelled_programs.hpp"

#include "array/order/selection.hpp"
#include "core/ir/dims.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/fft.hpp>
#include <shoal/linalg.hpp>
#include <shoal/sorting.hpp>

#include <algorithm>

namespace shoal::model {
namespace {

using Arrays = ModelledProgram::Arrays;

constexpr std::int64_t tall_columns = 256;

double elements_of(const Array& a) { return static_cast<double>(a.size()); }
double bytes_of(const Array& a) { return elements_of(a) * sizeof(double); }

Arrays sorted(FirstRuns& /*runs*/, const Arrays& stored) { return {sort(stored[0])}; }
Arrays spectrum(FirstRuns& /*runs*/, const Arrays& stored) { return {fft::rfft2(stored[0])}; }
Arrays masked(FirstRuns& runs, const Arrays& stored) { return {selection::extract(runs, stored[0] > 0, stored[0])}; }

Arrays factorised(FirstRuns& /*runs*/, const Arrays& stored) {
  const auto [q, r] = linalg::qr(stored[0]);
  return {q, r};
}

}  // namespace

ModelledProgram modelled(const cli::ScaledProgram& program) {
  return {program.name, program.inputs, program.work,
          [step = program.step](FirstRuns& /*runs*/, const Arrays& stored) { return Arrays{step(stored)}; },
          program.name == "rechunk" ? bytes_of(program.inputs[0]) : 0};
}

std::vector<ModelledProgram> modelled_programs(const cli::Scale& scale) {
  std::vector<ModelledProgram> programs;
  std::ranges::transform(cli::scaled_programs(scale), std::back_inserter(programs), modelled);

  // Only the shapes and chunks of the inputs matter.
  const auto length = scale.size * scale.size * scale.workers;
  const auto chunk_length = scale.chunk_size * scale.chunk_size;
  const auto line = zeros({length}, {.chunks = chunk_length});
  const auto tall =
      zeros({ceil_div(length, tall_columns), tall_columns}, {.chunks = {ceil_div(chunk_length, tall_columns), -1}});
  const auto square = programs.front().inputs[0];
  programs.push_back({"sort", {line}, elements_of(line), sorted, bytes_of(line)});
  programs.push_back({"rfft2", {square}, elements_of(square), spectrum, bytes_of(square)});
  programs.push_back({"qr", {tall}, elements_of(tall), factorised});
  programs.push_back({"mask", {line}, elements_of(line), masked});
  return programs;
}

}  // namespace shoal::model
