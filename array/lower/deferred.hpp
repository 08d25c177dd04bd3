// Values shape a graph between runs, never during one. A function whose routing depends on values, such as a sort
// across workers, is a deferred array. Before a call is lowered, each of those makes the first runs that it needs, and
// an ordinary expression takes its place.
#pragma once

#include "array/lower/expression.hpp"

#include <list>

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

  // What `make` returns, made once in this call for each subject and key. So the columns of a frame, which are taken
  // by the same row numbers, share the runs that route them. It is dropped after the subject.
  template <class Make>
  auto shared(const Expr& subject, const ReplayKey& key, const Make& make) {
    using Value = const decltype(make());
    auto& place = place_for(subject, key);
    if (!place) place = std::make_shared<Value>(make());
    return std::static_pointer_cast<Value>(place);
  }

 private:
  struct Shared {
    std::weak_ptr<const Expression> subject;
    Words key;
    std::shared_ptr<const void> value;
  };

  std::shared_ptr<const void>& place_for(const Expr& subject, const ReplayKey& key);
  virtual Outcome evaluate(std::vector<Expr> keep, std::vector<Expr> fetch) = 0;

  std::list<Shared> shared_;
};

// What the arrays would usually resolve to, without running anything. Its costs are realistic, and its values wrong.
std::vector<Expr> rehearsed(std::vector<Expr> roots, const Capacity& capacity);

// `build` gives an array of this dtype and shape, in any chunks. Its bits must not depend on the capacity, and it must
// not hold an expression.
Expr deferred(DType dtype, Grid grid, expr::Inputs inputs,
              const std::function<Expr(const expr::Inputs& inputs, FirstRuns& runs)>& build);
// The same for several arrays, of one dtype.
std::vector<Expr> deferred(DType dtype, std::vector<Grid> grids, expr::Inputs inputs, expr::Deferred::Build build);
std::vector<Expr> deferred(const std::vector<DType>& dtypes, std::vector<Grid> grids, expr::Inputs inputs,
                           expr::Deferred::Build build);

}  // namespace shoal
