#include "array/lower/deferred.hpp"

#include <algorithm>
#include <unordered_map>

namespace shoal {
namespace {

class Rehearsal final : public FirstRuns {
 public:
  explicit Rehearsal(const Capacity& capacity) : capacity_(capacity) {}
  Capacity capacity() const override { return capacity_; }

 private:
  Outcome evaluate(std::vector<Expr> keep, std::vector<Expr> /*fetch*/) override { return {std::move(keep), {}}; }

  Capacity capacity_;
};

// Builds anew the nodes that have something deferred under them.
class Resolver {
 public:
  Resolver(FirstRuns& runs, std::span<const Expr> roots) : runs_(runs) {
    for (const auto& root : roots) note(root);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows
    for (std::size_t next = 0; next < nodes_.size(); ++next) {
      const auto& node = *nodes_[next];
      for (const auto& input : node.inputs) note(input);
      if (const auto* guard = guard_of(node)) note(guard->violated);
      if (const auto* result = node.as<expr::DeferredResult>())
        entries_[node.inputs[0].get()].wanted |= 1U << result->index;
    }
    std::ranges::sort(nodes_, {}, &Expression::serial);
    for (const auto* node : nodes_) entries_[node].built = build(*node);
  }

  Expr replacement(const Expr& node) const { return node->has_deferred ? entries_.at(node.get()).built[0] : node; }

 private:
  struct Entry {
    std::uint32_t wanted = 0;
    std::vector<Expr> built;
  };

  void note(const Expr& node) {
    if (node->has_deferred && entries_.try_emplace(node.get()).second) nodes_.push_back(node.get());
  }

  std::vector<Expr> build(const Expression& node) {
    if (const auto* result = node.as<expr::DeferredResult>()) {
      const auto& built = entries_[node.inputs[0].get()].built[result->index];
      invariant(built->dtype == node.dtype && built->shape() == node.shape(), "a deferred array is as it was declared");
      return {rechunk(built, node.grid)};
    }
    auto inputs = node.inputs;
    for (auto& input : inputs) input = replacement(input);
    if (const auto* deferred = node.as<expr::Deferred>())
      return runs_.resolve(deferred->build(inputs, runs_, entries_[&node].wanted));
    if (const auto* guard = guard_of(node)) return {guarded(inputs[0], replacement(guard->violated), guard->message)};
    return {make_sibling(Expression::Kind(node.kind), node.dtype, node.shared_grid, std::move(inputs))};
  }

  FirstRuns& runs_;
  std::vector<const Expression*> nodes_;
  std::unordered_map<const Expression*, Entry> entries_;
};

}  // namespace

FirstRuns::Outcome FirstRuns::run(std::vector<Expr> keep, const std::vector<Expr>& fetch) {
  const auto kept = std::ssize(keep);
  keep.insert(keep.end(), fetch.begin(), fetch.end());
  const auto all = resolve(std::move(keep));
  return evaluate({all.begin(), all.begin() + kept}, {all.begin() + kept, all.end()});
}

std::vector<Expr> FirstRuns::resolve(std::vector<Expr> roots) {
  std::vector<Expr> unresolved;
  std::ranges::copy_if(roots, std::back_inserter(unresolved),
                       [](const Expr& root) { return root && root->has_deferred; });
  const Resolver resolver(*this, unresolved);
  for (auto& root : roots) {
    if (root) root = resolver.replacement(root);
  }
  return roots;
}

std::vector<Expr> rehearsed(std::vector<Expr> roots, const Capacity& capacity) {
  return Rehearsal(capacity).resolve(std::move(roots));
}

Expr deferred(DType dtype, Grid grid, expr::Inputs inputs,
              const std::function<Expr(const expr::Inputs&, FirstRuns&)>& build) {
  const auto build_all = [build](const expr::Inputs& ready, FirstRuns& runs, std::uint32_t /*wanted*/) {
    return std::vector{build(ready, runs)};
  };
  return deferred(dtype, std::vector<Grid>{std::move(grid)}, std::move(inputs), build_all)[0];
}

std::vector<Expr> deferred(DType dtype, std::vector<Grid> grids, expr::Inputs inputs, expr::Deferred::Build build) {
  const auto all = make_expression(expr::Deferred{std::move(build)}, dtype, {}, std::move(inputs));
  std::vector<Expr> results;
  results.reserve(grids.size());
  for (auto& grid : grids)
    results.push_back(make_expression(expr::DeferredResult{results.size()}, dtype, std::move(grid), {all}));
  return results;
}

}  // namespace shoal
