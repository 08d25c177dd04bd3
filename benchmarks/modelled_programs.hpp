// What the cluster model simulates: the programs of `shoal bench --scaling`, and routines of the numerical library.
#pragma once

#include "array/lower/deferred.hpp"
#include "cli/bench/scaled_programs.hpp"

namespace shoal::model {

struct ModelledProgram {
  using Arrays = std::vector<Array>;

  std::string name;
  Arrays inputs;  // lazy, and to be stored
  double work;    // comparable only between scales of the same program
  std::function<Arrays(FirstRuns&, const Arrays& stored)> step;
  double exchanged_bytes = 0;  // of an array of which each worker must send an equal part to every other
};

ModelledProgram modelled(const cli::ScaledProgram& program);

// In the same order at every scale.
std::vector<ModelledProgram> modelled_programs(const cli::Scale& scale);

}  // namespace shoal::model
