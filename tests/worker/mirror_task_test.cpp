#include "worker/mirror_task.hpp"

#include <catch2/catch_test_macros.hpp>

namespace shoal {

TEST_CASE("a task's mirror is the next task, past sources, if it swaps two inputs of the same kernel") {
  Graph graph;
  const auto source = [&] { return graph.add({.source = Source::stored}); };
  const auto task = [&](std::uint32_t kernel, const std::vector<NodeId>& inputs) {
    return graph.add({.item = kernel}, inputs);
  };
  const auto a = source();
  const auto b = source();
  const auto first = task(0, {a, b, source()});
  const auto mirror = task(0, {b, a, source()});
  const auto unswapped = task(0, {b, a, source()});
  const auto other_kernel = task(1, {a, b, source()});
  CHECK(mirror_ahead(graph, first) == mirror);
  for (const auto id : {a, mirror, unswapped, other_kernel}) CHECK_FALSE(mirror_ahead(graph, id));
}

}  // namespace shoal
