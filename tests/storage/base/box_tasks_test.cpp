// The way of a chunk to and from a GPU, on a machine that needs none.
#include "storage/base/box_tasks.hpp"

#include "core/ir/cell_marks.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/pretended_gpu.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <algorithm>
#include <cstring>

namespace shoal {
namespace {

// 40 MiB, which begin and end inside cells.
constexpr std::int64_t row_bytes = 1 << 20;
Box large_box() { return {{5, 100}, {40, row_bytes}}; }
Dims large_cell() { return {3, row_bytes / 2}; }

// Every element of a row of the stored array is the row's index plus 2. The array without axes is 2.
std::byte stored_in_row(std::int64_t row) { return static_cast<std::byte>(row + 2); }

bool has_row(const HostBox& values, std::int64_t row, std::int64_t first, std::int64_t end) {
  const auto* run = values.at({row, first});
  return *run == stored_in_row(row) && std::memcmp(run, run + 1, end - first - 1) == 0;
}

// What the reader and the writer have been given, since they are plain functions.
std::vector<Box> seen;
int finishes = 0;

class RowReader final : public BoxReader {
 public:
  void read(std::span<const Box> parts, const HostBox& into) override {
    for (const auto& part : parts) {
      REQUIRE(intersection(part, into.box).shape == part.shape);
      seen.push_back(part);
      if (part.shape.empty()) *into.data = stored_in_row(0);
      for (std::int64_t row = 0; !part.shape.empty() && row < part.shape[0]; ++row) {
        const auto index = part.start[0] + row;
        fill_part(into, {{index, part.start[1]}, {1, part.shape[1]}}, std::array{stored_in_row(index)});
      }
    }
  }

  void finish() override { ++finishes; }
};

std::unique_ptr<BoxReader> open_rows(const Routine& /*routine*/, const Box& /*box*/,
                                     std::span<const std::int64_t> arguments) {
  CHECK(std::ranges::equal(arguments, Words{7, -8}));
  return std::make_unique<RowReader>();
}

void check_rows(const Routine& /*routine*/, std::span<const std::int64_t> /*arguments*/, const HostBox& values) {
  const auto& [start, shape] = seen.emplace_back(values.box);
  for (auto row = start[0]; row < start[0] + shape[0]; ++row)
    CHECK(has_row(values, row, start[1], start[1] + shape[1]));
}

void read_onto(PretendedGpu& gpu, DType dtype, const Box& box, const Dims& cell, const Words& marks = {}) {
  seen.clear();
  finishes = 0;
  auto arguments = box_arguments(box, cell, {7, -8});
  arguments.insert(arguments.end(), marks.begin(), marks.end());
  read_box(gpu, {.routine = {"rows", dtype}, .arguments = arguments, .inputs = {}, .output = gpu.addresses}, open_rows);
  CHECK(finishes == 1);
}

void check_slabs_end_between_cells() {
  REQUIRE(seen.size() > 1);
  auto row = large_box().start[0];
  for (const auto& slab : seen) {
    CHECK(slab.start[0] == row);
    row += slab.shape[0];
    CHECK((row % large_cell()[0] == 0 || &slab == &seen.back()));
  }
  CHECK(row == 45);
}

TEST_CASE("a stored box passes to and from a GPU in slabs of whole cells") {
  const auto box = large_box();
  PretendedGpu gpu(product(box.shape));
  read_onto(gpu, DType::uint8, box, large_cell());
  check_slabs_end_between_cells();
  CHECK(gpu.staged_bytes <= 16 << 20);
  for (std::int64_t row = 5; row < 45; ++row) CHECK(has_row({gpu.memory.data(), box}, row, 100, 100 + row_bytes));

  seen.clear();
  const std::array inputs{Bytes(gpu.addresses)};
  const auto arguments = box_arguments(box, large_cell(), {});
  write_box(gpu, {.routine = {"rows", DType::uint8}, .arguments = arguments, .inputs = inputs, .output = {}},
            check_rows);
  check_slabs_end_between_cells();
}

TEST_CASE("only the marked cells of a stored box are read for a GPU, and only their slabs are copied") {
  const auto box = large_box();
  CellMarks marks(box, large_cell());
  // Rows 44 and 5, in the last column.
  marks.mark(std::array{CellMarks::Range{39, -39, 2}, CellMarks::Range{row_bytes - 1, 0, 1}});
  PretendedGpu gpu(product(box.shape));
  read_onto(gpu, DType::uint8, box, large_cell(), marks.words());
  REQUIRE(seen.size() == 2);
  CHECK(seen[0].shape == Dims{1, 100});
  CHECK(seen[1].shape == Dims{3, 100});
  CHECK(gpu.copies == 2);
  for (const auto row : {5, 42, 43, 44}) CHECK(has_row({gpu.memory.data(), box}, row, row_bytes, row_bytes + 100));
  CHECK_FAILS(invalid_argument, "no mark", read_onto(gpu, DType::uint8, box, large_cell(), {1, 1}));
}

TEST_CASE("stored bools reach a GPU as 0 or 1, also without axes") {
  const auto box = GENERATE(Box{}, Box{{1, 2}, {3, 4}});
  PretendedGpu gpu(product(box.shape));
  read_onto(gpu, DType::boolean, box, Dims(box.shape.size(), 2));
  CHECK(std::ranges::count(gpu.memory, std::byte{1}) == std::ssize(gpu.memory));
}

}  // namespace
}  // namespace shoal
