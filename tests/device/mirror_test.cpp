// Pieces that read the same chunks, one directly and one transposed.
#include "device/cuda/fused_calls.hpp"
#include "device/cuda/nvrtc.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/test_device.hpp"

#include <numeric>
#include <random>

namespace shoal {
namespace {

using test::TestDevice;

// a * b - a.T, which is far from its own transpose.
Program lopsided(std::optional<Op> reduction) {
  return test::program_of({{Opcode::load},
                           {Opcode::load},
                           {Opcode::load},
                           {Opcode::apply, DType::float64, Op::multiply, {0, 2}},
                           {Opcode::apply, DType::float64, Op::subtract, {3, 1}}},
                          reduction);
}

// Two square arrays in the same 2 by 2 chunks, and the pieces of lopsided() over them.
class Problem {
 public:
  Problem(DeviceKind kind, const Dims& lengths, bool reduces) : on(kind) {
    std::mt19937_64 random(1);
    std::vector<std::byte*> uploaded;
    for (int chunk = 0; chunk < 8; ++chunk) {
      auto& values = chunks_.emplace_back(lengths[chunk / 2 % 2] * lengths[chunk % 2]);
      for (auto& value : values) value = std::uniform_real_distribution(-1e3, 1e3)(random);
      uploaded.push_back(on.upload(values));
    }
    for (int chunk = 0; chunk < 4; ++chunk) {
      const Dims shape{lengths[chunk / 2], lengths[chunk % 2]};
      const auto plain = row_major_strides(shape);
      const auto order = reduces ? fold_order(shape, 1, 1) : FoldOrder();
      const auto segments = order.segments;
      pieces.push_back({shape,
                        {{0, reduces ? Dims{0, 0} : plain, 0, on.poisoned((reduces ? segments : product(shape)) * 8)},
                         {0, plain, 0, uploaded[chunk]},
                         {0, {1, shape[0]}, 0, uploaded[mirror_of(chunk)]},
                         {0, plain, 0, uploaded[4 + chunk]}},
                        reduces ? 3U : 0U,
                        order,
                        1});
    }
  }

  std::vector<double> result(int chunk) const {
    return on.download<double>(pieces[chunk].views[0].data, pieces[chunk].reduced_axes != 0
                                                                ? pieces[chunk].order.segments
                                                                : product(pieces[chunk].shape));
  }

  std::vector<double> elements(int chunk) const {
    const auto& shape = pieces[chunk].shape;
    std::vector<double> values(product(shape));
    for (std::int64_t i = 0; i < product(shape); ++i) {
      values[i] =
          chunks_[chunk][i] * chunks_[4 + chunk][i] - chunks_[mirror_of(chunk)][i % shape[1] * shape[0] + i / shape[1]];
    }
    return values;
  }

  TestDevice on;
  std::vector<Piece> pieces;

 private:
  static int mirror_of(int chunk) { return chunk % 2 * 2 + chunk / 2; }

  std::vector<std::vector<double>> chunks_;
};

}  // namespace

TEST_ON_BOTH_DEVICES("a kernel gives mirrored pieces their own elements") {
  for (const Dims& lengths : std::vector<Dims>{{64, 32}, {70, 45}, {33, 5}}) {
    const Problem problem(device, lengths, false);
    problem.on.run(lopsided({}), problem.pieces);
    for (int chunk = 0; chunk < 4; ++chunk) CHECK((problem.result(chunk) == problem.elements(chunk)));
  }
}

TEST_ON_BOTH_DEVICES("a kernel's sum has the same bits with its mirror, without it, and on a CPU") {
  for (const Dims& lengths : std::vector<Dims>{{300, 129}, {128, 40}}) {
    const Problem together(device, lengths, true);
    const Problem apart(device, lengths, true);
    const Problem on_cpu(DeviceKind::cpu, lengths, true);
    together.on.run(lopsided(Op::add), together.pieces);
    for (const auto& piece : apart.pieces) apart.on.run(lopsided(Op::add), {piece});
    on_cpu.on.run(lopsided(Op::add), on_cpu.pieces);
    for (int chunk = 0; chunk < 4; ++chunk) {
      const auto parts = together.result(chunk);
      CHECK(parts == apart.result(chunk));
      CHECK(parts == on_cpu.result(chunk));
      const auto elements = together.elements(chunk);
      CHECK(std::abs(std::reduce(parts.begin(), parts.end()) - std::reduce(elements.begin(), elements.end())) < 1e-4);
    }
  }
}

TEST_CASE("a mirrored kernel with the most transposed views fits a block's shared memory") {
  const Kernel kernel = lopsided(Op::add);
  const Problem problem(DeviceKind::cpu, {130, 129}, true);
  auto kind = cuda::plan_calls({&kernel, problem.pieces}).at(0).kind;
  auto& layout = std::get<cuda::TileLayout>(kind.layout);
  layout.transposed_views |= 1U << 3U;
  REQUIRE((layout.mirrored() && layout.can_mirror));
  CHECK_FALSE(cuda::compile(cuda::fused_source(lopsided(Op::add), kind), {90}).empty());
}

TEST_CASE("mirrored pieces share a block, and a piece whose mirror is elsewhere runs alone") {
  for (const auto reduction : {std::optional<Op>(), std::optional(Op::add)}) {
    const Problem problem(DeviceKind::cpu, {130, 129}, reduction.has_value());
    const Kernel kernel = lopsided(reduction);
    const auto calls = cuda::plan_calls({&kernel, problem.pieces});
    REQUIRE(calls.size() == 1);
    CHECK(calls[0].rows == 3);
    CHECK(std::get<cuda::TileLayout>(calls[0].kind.layout).mirror_sources ==
          std::array<std::uint8_t, max_views>{0, 2, 1, 0});
    CHECK_FALSE(cuda::compile(cuda::fused_source(lopsided(reduction), calls[0].kind), {90}).empty());

    const auto alone = cuda::plan_calls({&kernel, {problem.pieces[1]}});
    CHECK_FALSE(std::get<cuda::TileLayout>(alone.at(0).kind.layout).mirrored());
  }
}

}  // namespace shoal
