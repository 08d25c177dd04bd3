#include "device/cpu/philox.hpp"
#include "device/variates.hpp"
#include "tests/support/test_device.hpp"

// cuRAND's generator, compiled for the host, is the reference.
#define QUALIFIERS static inline
#include <curand_kernel.h>

namespace shoal {
namespace {

using test::TestDevice;

curandStatePhilox4_32_10_t state_at(const Draw& draw, std::uint64_t word) {
  curandStatePhilox4_32_10_t state;
  curand_init(draw.seed, draw.sequence, word, &state);
  return state;
}

// A box of an array whose rows have 1001 elements, so that they start at odd and even positions, beyond 2^32.
constexpr std::int64_t first_position = (std::int64_t{1} << 40) + 3;
constexpr std::int64_t rows = 40;

template <class T>
std::vector<T> draw_box(DeviceKind kind, const Draw& draw, std::int64_t columns) {
  const TestDevice device(kind);
  auto* output = device.poisoned(rows * columns * sizeof(T));
  device.run(draw, {{{rows, columns}, {{0, {columns, 1}, 0, output}, {first_position, {1001, 1}}}}});
  return device.download<T>(output, rows * columns);
}

std::uint64_t position_of(std::int64_t i, std::int64_t columns) {
  return first_position + i / columns * 1001 + i % columns;
}

}  // namespace

TEST_CASE("Philox gives its known answer") {
  // One block takes the scalar path, and many the vector path.
  for (const auto count : {1, 64}) {
    cpu::PhiloxBlocks blocks{};
    cpu::philox(0, 0, 0, count, blocks);
    CHECK(blocks.front[0] == join_words(0x6627e8d5, 0xe169c58d));
    CHECK(blocks.back[0] == join_words(0xbc57ac4c, 0x9b00dbd8));
  }
}

TEST_ON_BOTH_DEVICES("a kernel's normals are cuRAND's at their positions") {
  const Draw draw{.seed = 0x123456789abcdef, .sequence = 5, .first = 10, .second = 2};
  for (const std::int64_t columns : {1, 2, 601, 1001}) {
    const auto values = draw_box<double>(device, draw, columns);
    double worst = 0;
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      auto state = state_at(draw, position_of(i, columns) / 2 * 4);
      const auto pair = curand_normal2_double(&state);
      const auto error = std::abs(values[i] - (10 + 2 * (position_of(i, columns) % 2 == 0 ? pair.x : pair.y)));
      worst = std::isnan(error) || error > worst ? error : worst;
    }
    CHECK(worst < 2e-14);
  }
}

TEST_CASE("a kernel's normals have the same bits on both devices", "[gpu]") {
  test::require_gpus(1);
  const Draw draw{.seed = 3, .first = 10, .second = 2};
  CHECK((draw_box<double>(DeviceKind::cuda, draw, 999) == draw_box<double>(DeviceKind::cpu, draw, 999)));
}

TEST_ON_BOTH_DEVICES("a kernel's uniforms and integers come from cuRAND's bits") {
  constexpr std::int64_t columns = 33;
  const Draw uniform{.distribution = Distribution::uniform, .seed = 9};
  const Draw integers{.distribution = Distribution::integers, .dtype = DType::int64, .seed = 9, .low = -8, .range = 16};
  std::vector<double> expected_uniforms;
  std::vector<std::int64_t> expected_integers;
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    auto state = state_at(uniform, position_of(i, columns) * 2);
    const auto bits = curand4(&state);
    expected_uniforms.push_back(std::ldexp(static_cast<double>(join_words(bits.x, bits.y) >> 11), -53));
    state = state_at(integers, position_of(i, columns) * 4);
    expected_integers.push_back(static_cast<std::int64_t>(curand4(&state).w >> 28) - 8);
  }
  CHECK(draw_box<double>(device, uniform, columns) == expected_uniforms);
  CHECK(draw_box<std::int64_t>(device, integers, columns) == expected_integers);
}

TEST_CASE("a uniform never rounds up to its upper bound") {
  CHECK(uniform_variate<float>({.first = 0, .second = 1}, ~0ULL) < 1);
  CHECK(uniform_variate<double>({.first = 1, .second = 2}, ~0ULL) < 2);
}

}  // namespace shoal
