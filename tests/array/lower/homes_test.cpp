#include "array/lower/homes.hpp"

#include <catch2/catch_test_macros.hpp>

namespace shoal::test {

TEST_CASE("a chunk has the same home, whether it is found alone or with all the others") {
  for (const auto& grid : {make_grid({100, 37, 8}, {7, 5, 3}), make_grid({1000}, 3), make_grid({4, 4}, 4),
                           make_grid({6, 0}, {2, -1}), make_grid({5}, std::vector<Shape>{{2, 0, 3}})}) {
    std::vector<Home> alone(chunk_count(grid));
    for (std::int64_t chunk = 0; auto& home : alone) home = home_of(grid, chunk++);
    CHECK(alone == homes_of(grid));
  }
}

}  // namespace shoal::test
