#include "array/lower/deferred.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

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

// A first run computes all that is lazy below it. So that a chain of deferred arrays takes linear time, what is still
// needed of it is persisted after so many links.
constexpr int max_lazy_links = 4;

double size_of(const Expr& array) { return static_cast<double>(product(array->shape())); }

// Builds anew the nodes that have something deferred under them.
class Resolver {
 public:
  Resolver(FirstRuns& runs, std::span<const Expr> roots) : runs_(runs) {
    for (const auto& root : roots) note(root);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows
    for (std::size_t next = 0; next < nodes_.size(); ++next) {
      const auto& node = *nodes_[next];
      for (const auto& read : reads_of(node)) note(read);
      if (const auto* result = node.as<expr::DeferredResult>()) {
        auto& wanted = needs_[node.inputs[0].get()].results;
        wanted.resize(node.inputs[0]->as<expr::Deferred>()->results);
        wanted[result->index] = true;
      }
    }
    std::ranges::sort(nodes_, {}, &Expression::serial);
    for (const auto* node : nodes_) advance(*node);
  }

  Expr replacement(const Expr& node) const { return node->has_deferred ? built_.at(node->serial).arrays[0] : node; }

 private:
  struct Needs {
    std::int64_t readers = 0;        // that have yet to be built
    expr::Deferred::Wanted results;  // if the node is deferred
  };
  struct Built {
    std::vector<Expr> arrays;
    int lazy_links;
  };

  static expr::Inputs reads_of(const Expression& node) {
    expr::Inputs reads;
    std::ranges::copy_if(node.inputs, std::back_inserter(reads), &Expression::has_deferred);
    if (const auto* guard = guard_of(node); guard != nullptr && guard->violated->has_deferred)
      reads.push_back(guard->violated);
    return reads;
  }

  void note(const Expr& node) {
    if (needs_[node.get()].readers++ == 0) nodes_.push_back(node.get());
  }

  void advance(const Expression& node) {
    const auto reads = reads_of(node);
    int links = 0;
    for (const auto& read : reads) links = std::max(links, built_.at(read->serial).lazy_links);
    if (node.as<expr::Deferred>() != nullptr && ++links > max_lazy_links) {
      persist_up_to(size_of(std::ranges::max(node.inputs, {}, size_of)));
      links = 1;
    }
    built_.emplace(node.serial, Built{build(node), links});
    for (const auto& read : reads) {
      if (--needs_[read.get()].readers == 0) built_.erase(read->serial);
    }
  }

  // A larger array may be an outer product that is only ever reduced.
  void persist_up_to(double elements) {
    std::vector<Expr*> places;
    std::vector<Expr> arrays;
    for (auto& [serial, built] : built_) {
      if (std::exchange(built.lazy_links, 0) == 0) continue;
      for (auto& array : built.arrays) {
        if (array && size_of(array) <= elements) arrays.push_back(*places.emplace_back(&array));
      }
    }
    for (auto place = places.begin(); auto& kept : runs_.run(std::move(arrays), {}).kept) **place++ = std::move(kept);
  }

  std::vector<Expr> build(const Expression& node) {
    if (const auto* result = node.as<expr::DeferredResult>()) {
      const auto& array = built_.at(node.inputs[0]->serial).arrays[result->index];
      invariant(array->dtype == node.dtype && array->shape() == node.shape(), "a deferred array is as it was declared");
      return {rechunk(array, node.grid)};
    }
    auto inputs = node.inputs;
    for (auto& input : inputs) input = replacement(input);
    if (const auto* deferred = node.as<expr::Deferred>())
      return runs_.resolve(deferred->build(inputs, runs_, needs_[&node].results));
    if (const auto* guard = guard_of(node)) return {guarded(inputs[0], replacement(guard->violated), guard->message)};
    return {make_sibling(Expression::Kind(node.kind), node.dtype, node.shared_grid, std::move(inputs))};
  }

  FirstRuns& runs_;
  std::vector<const Expression*> nodes_;
  std::unordered_map<const Expression*, Needs> needs_;
  std::map<std::uint64_t, Built> built_;  // by serial, while they have readers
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

std::shared_ptr<const void>& FirstRuns::place_for(const Expr& subject, const ReplayKey& key) {
  std::erase_if(shared_, [](const Shared& entry) { return entry.subject.expired(); });
  for (auto& entry : shared_) {
    if (entry.subject.lock() == subject && entry.key == key.words()) return entry.value;
  }
  return shared_.emplace_back(Shared{subject, key.words(), {}}).value;
}

std::vector<Expr> rehearsed(std::vector<Expr> roots, const Capacity& capacity) {
  return Rehearsal(capacity).resolve(std::move(roots));
}

Expr deferred(DType dtype, Grid grid, expr::Inputs inputs,
              const std::function<Expr(const expr::Inputs&, FirstRuns&)>& build) {
  const auto build_all = [build](const expr::Inputs& ready, FirstRuns& runs, const expr::Deferred::Wanted&) {
    return std::vector{build(ready, runs)};
  };
  return deferred(dtype, std::vector<Grid>{std::move(grid)}, std::move(inputs), build_all)[0];
}

std::vector<Expr> deferred(DType dtype, std::vector<Grid> grids, expr::Inputs inputs, expr::Deferred::Build build) {
  const std::vector dtypes(grids.size(), dtype);
  return deferred(dtypes, std::move(grids), std::move(inputs), std::move(build));
}

std::vector<Expr> deferred(const std::vector<DType>& dtypes, std::vector<Grid> grids, expr::Inputs inputs,
                           expr::Deferred::Build build) {
  const auto all = make_expression(expr::Deferred{std::move(build), grids.size()}, dtypes[0], {}, std::move(inputs));
  std::vector<Expr> results;
  results.reserve(grids.size());
  for (std::size_t index = 0; index < grids.size(); ++index)
    results.push_back(make_expression(expr::DeferredResult{index}, dtypes[index], std::move(grids[index]), {all}));
  return results;
}

}  // namespace shoal
