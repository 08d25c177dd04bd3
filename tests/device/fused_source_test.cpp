// NVRTC needs no GPU, so the generated source is compiled everywhere.
#include "device/cuda/fused_calls.hpp"
#include "device/cuda/nvrtc.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/programs.hpp"

namespace shoal::cuda {
namespace {

void check_compiles(const Program& program, const Piece& piece, int architecture = 90) {
  validate(program);
  const Kernel kernel = program;
  CHECK_FALSE(compile(fused_source(program, plan_calls({&kernel, {piece}}).at(0).kind), {architecture}).empty());
}

}  // namespace

TEST_CASE("every op, cast and fold compiles for every dtype") {
  for (int index = 0; index < dtype_count; ++index) {
    const DType dtype{index};
    Program program{{{Opcode::load, dtype},
                     {Opcode::scalar, dtype},
                     {Opcode::load, DType::boolean},
                     {Opcode::position, DType::int64}},
                    {{4, true}},
                    {1}};
    auto& instructions = program.instructions;
    instructions.push_back(
        {Opcode::fold_index, DType::int64, Op::maximum, {std::uint16_t(is_built_in(dtype) ? 0 : 2), 3}});
    const auto add = [&](const Instruction& instruction) {
      instructions.push_back(instruction);
      return static_cast<std::uint16_t>(instructions.size() - 1);
    };
    // A kernel has only what its result needs, so each value is added to that.
    const auto use = [&](const Instruction& instruction) {
      auto at = add(instruction);
      if (!is_built_in(instruction.dtype))
        at = add(
            {Opcode::cast, is_half(instruction.dtype) ? DType::float32 : info(instruction.dtype).real, Op::add, {at}});
      at = add({Opcode::cast, DType::int64, Op::add, {at}});
      program.results = {{add({Opcode::apply, DType::int64, Op::add, {program.results[0].instruction, at}})}};
    };
    for (std::size_t number = 0; number < op_count(); ++number) {
      const auto op = static_cast<Op>(number);
      if (computes_in(op, dtype))
        use({Opcode::apply, result_dtype(op, dtype), op, {std::uint16_t(op == Op::where ? 2 : 0), 1, 0}});
      if (can_reduce(op, dtype)) use({Opcode::fold, dtype, op});
    }
    for (int to = 0; to < dtype_count; ++to) {
      if (casts_directly(dtype, DType{to})) use({Opcode::cast, DType{to}});
    }
    check_compiles(program, {{100}, {{0, {1}}, {0, {1}}, {0, {1}}, {0, {1}}}, 1, {1, 64}});
  }
}

TEST_CASE("every walk compiles") {
  alignas(16) std::byte somewhere{};
  for (const Dims& shape :
       std::vector<Dims>{{1, 1, 1}, {5, 40, 40}, {50000, 1, 3}, {3, 5, 50000}, {2, 70000, 70000}, {1, 200, 200}}) {
    for (const std::uint64_t axes : {0, 2, 5, 7}) {
      const auto program = test::program_of({{Opcode::load, DType::int64},
                                             {Opcode::position, DType::int64},
                                             {Opcode::apply, DType::int64, Op::add, {0, 1}}},
                                            axes == 0 ? std::nullopt : std::optional(Op::minimum));
      const View plain{0, row_major_strides(shape)};
      Piece piece{shape, {plain, {0, {shape[1] * shape[2], 1, shape[1]}, 0, &somewhere}, plain}, axes};
      if (axes != 0) piece.order = fold_order(axes == 7 ? shape : Dims{piece.line_length()}, axes == 7 ? 1 : 2, 1);
      check_compiles(program, piece, axes == 0 ? 75 : 90);
    }
  }
}

TEST_CASE("the most folds and transposed views fit a block's shared memory") {
  std::byte somewhere{};
  Program program{std::vector<Instruction>(4), {}};
  program.instructions.push_back({Opcode::position, DType::int64});
  Piece piece{{256, 256}, {}, 3, {4, 0}};
  for (std::uint16_t i = 0; i < 6; ++i) {
    program.results.push_back({std::uint16_t(5 + i), true});
    program.instructions.push_back(
        {Opcode::fold_index, DType::int64, i < 4 ? Op::minimum : Op::maximum, {std::uint16_t(i % 4), 4}});
    piece.views.push_back({0, {0, 0}});
  }
  piece.views.resize(11, {0, {1, 256}, 0, &somewhere});
  check_compiles(program, piece);
}

TEST_CASE("a kernel that does not compile is an error with the compiler's words") {
  CHECK_FAILS(task_failed, "nonsense", compile("nonsense x;", {90}));
}

}  // namespace shoal::cuda
