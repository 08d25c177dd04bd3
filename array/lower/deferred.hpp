// Values shape a graph between runs, never during one. A function whose routing depends on values, such as a sort
// across workers, is a deferred array. Before a call is lowered, each of those makes the first runs that it needs, and
// an ordinary expression takes its place.
#pragma once

#include "array/lower/expression.hpp"

namespace shoal {

// A cluster, as a deferred array sees it.
class FirstRuns {
 public:
  struct Outcome {
    std::vector<Expr> kept;
    std::vector<HostArray> values;  // none in a rehearsal, where the caller assumes the usual case instead
  };

  virtual ~FirstRuns() = default;
  virtual Capacity capacity() const = 0;
  // Persists some arrays and fetches others, and waits for that.
  Outcome run(std::vector<Expr> keep, const std::vector<Expr>& fetch);
  // The same arrays, with nothing deferred under them.
  std::vector<Expr> resolve(std::vector<Expr> roots);

 private:
  virtual Outcome evaluate(std::vector<Expr> keep, std::vector<Expr> fetch) = 0;
};

// What the arrays would usually resolve to, without running anything. Its costs are realistic, and its values wrong.
std::vector<Expr> rehearsed(std::vector<Expr> roots, const Capacity& capacity);

// `build` gives an array of this dtype and shape, in any chunks. Its bits must not depend on the capacity, and it must
// not hold an expression.
Expr deferred(DType dtype, Grid grid, expr::Inputs inputs,
              const std::function<Expr(const expr::Inputs& inputs, FirstRuns& runs)>& build);
// The same for several arrays, of one dtype.
std::vector<Expr> deferred(DType dtype, std::vector<Grid> grids, expr::Inputs inputs, expr::Deferred::Build build);

}  // namespace shoal
