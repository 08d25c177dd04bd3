#include "python/native/kept.hpp"

#include <algorithm>
#include <unordered_map>

namespace shoal::python {
namespace {

constexpr std::int64_t max_recipe_depth = 64;

// The deleter of a kept array's pointer, which is how one is told from any other.
struct Kept {
  void operator()(const Expression* array) {
    *kept_bytes -= bytes_of(*array);
    stored = recipe = nullptr;
  }

  Expr stored;
  Expr recipe;  // without anything stored in it, or null
  std::shared_ptr<std::atomic<std::int64_t>> kept_bytes;
};

// Most programs have one client, and need never look for the arrays of another.
std::weak_ptr<std::atomic<std::int64_t>> first_keeper;
bool has_kept = false;
bool has_several_keepers = false;

// With `replacement` of each stored array in its place. Nothing if any of those is null.
std::optional<std::vector<Expr>> with_stored_replaced(std::vector<Expr> roots,
                                                      const std::function<Expr(const Expr&)>& replacement) {
  std::unordered_map<const Expression*, Expr> rebuilt;
  std::vector<Expr> nodes;
  const auto note = [&](const Expr& node) {
    if (rebuilt.emplace(node.get(), node).second) nodes.push_back(node);
  };
  std::ranges::for_each(roots, note);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    const auto* node = nodes[next].get();
    if (node->as<expr::Stored>() != nullptr) {
      rebuilt[node] = replacement(nodes[next]);
      if (!rebuilt[node]) return {};
    }
    std::ranges::for_each(node->inputs, note);
    if (const auto* guard = guard_of(*node)) note(guard->violated);
  }
  std::ranges::sort(nodes, {}, &Expression::serial);
  for (const auto& node : nodes) {
    auto inputs = node->inputs;
    for (auto& input : inputs) input = rebuilt[input.get()];
    if (const auto* guard = guard_of(*node)) {
      const auto& violated = rebuilt[guard->violated.get()];
      if (inputs != node->inputs || violated != guard->violated)
        rebuilt[node.get()] = guarded(inputs[0], violated, guard->message);
    } else if (inputs != node->inputs) {
      rebuilt[node.get()] =
          make_sibling(Expression::Kind(node->kind), node->dtype, node->shared_grid, std::move(inputs));
    }
  }
  for (auto& root : roots) root = rebuilt[root.get()];
  return roots;
}

Expr recipe_of(const Expr& stored) {
  const auto* kept = std::get_deleter<Kept>(stored);
  return kept != nullptr ? kept->recipe : nullptr;
}

}  // namespace

std::int64_t bytes_of(const Expression& array) { return product(array.shape()) * item_bytes(array.dtype); }

Expr as_kept(const Keeper& keeper, Expr stored, const Expr& lazy) {
  if (!std::exchange(has_kept, true)) first_keeper = keeper.kept_bytes;
  has_several_keepers = has_several_keepers || first_keeper.lock() != keeper.kept_bytes;
  const auto pure = lazy->depth <= max_recipe_depth ? with_stored_replaced({lazy}, recipe_of) : std::nullopt;
  auto recipe = pure && pure->front()->depth <= max_recipe_depth ? pure->front() : nullptr;
  const auto* array = stored.get();
  *keeper.kept_bytes += bytes_of(*array);
  return {array, Kept{std::move(stored), std::move(recipe), keeper.kept_bytes}};
}

std::vector<Array> usable_on(const Keeper& keeper, const std::vector<Array>& arrays) {
  if (!has_kept || (!has_several_keepers && first_keeper.lock() == keeper.kept_bytes)) return arrays;
  const auto replacement = [&](const Expr& stored) {
    const auto* kept = std::get_deleter<Kept>(stored);
    return kept != nullptr && kept->recipe && kept->kept_bytes != keeper.kept_bytes ? kept->recipe : stored;
  };
  std::vector<Expr> roots(arrays.size());
  std::ranges::transform(arrays, roots.begin(), expression_of);
  auto usable = arrays;
  std::ranges::transform(with_stored_replaced(roots, replacement).value_or(roots), usable.begin(), array_of);
  return usable;
}

}  // namespace shoal::python
