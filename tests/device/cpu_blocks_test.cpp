// Matrices that are large enough for a CPU's wide tiles, vector transposes and streamed stores.
#include "tests/support/test_cluster.hpp"

namespace shoal::test {

TEST_CASE("large chunks and their mirrors get their own elements and sums on a CPU") {
  const TestCluster on(DeviceKind::cpu, 1);
  // Rows start anywhere in a cache line, and edge tiles are wide, narrow, and no multiple of a vector.
  for (const auto& [size, chunk] : {std::pair{1500, 1099}, {1400, 728}}) {
    for (const auto dtype : {DType::int64, DType::int32, DType::int16}) {
      const auto index = arange(size, {.chunks = chunk});
      const auto a = on.client.persist(remainder(expand_dims(index, 1) * size + index, 9973).astype(dtype));
      Ints expected;
      std::int64_t total = 0;
      for (std::int64_t y = 0; y < size; ++y) {
        for (std::int64_t x = 0; x < size; ++x) {
          total += expected.emplace_back(2 * ((y * size + x) % 9973) - (x * size + y) % 9973);
        }
      }
      CHECK((on.ints(2 * a - a.T()) == expected));
      CHECK(on.ints((2 * a - a.T()).sum()) == Ints{total});
    }
  }
}

}  // namespace shoal::test
