#include "storage/base/host_box.hpp"

#include "core/ir/dtype_table.hpp"

#include <algorithm>
#include <cstring>

namespace shoal {
namespace {

// The last axes of a part that are one run in a box of this shape, counted from the first of them.
std::size_t first_axis_of_run(const Dims& shape, const Dims& part) {
  auto axis = part.size();
  while (axis > 0) {
    --axis;
    if (part[axis] != shape[axis]) break;
  }
  return axis;
}

// Calls visit(in a, in b, bytes) for each run of elements that is consecutive in both.
void for_each_shared_run(const HostBox& a, const HostBox& b, const Box& part, const auto& visit) {
  if (product(part.shape) == 0) return;
  const auto outer = std::max(first_axis_of_run(a.box.shape, part.shape), first_axis_of_run(b.box.shape, part.shape));
  Dims counts(part.shape.begin(), part.shape.begin() + static_cast<std::ptrdiff_t>(outer));
  const auto run_bytes = static_cast<std::size_t>(product(part.shape) / product(counts) * a.item_bytes);
  auto* first_a = a.at(part.start);
  auto* first_b = b.at(part.start);
  if (outer == 0) return visit(first_a, first_b, run_bytes);

  const auto strides_a = row_major_strides(a.box.shape);
  const auto strides_b = row_major_strides(b.box.shape);
  const auto step_a = strides_a[outer - 1] * a.item_bytes;
  const auto step_b = strides_b[outer - 1] * b.item_bytes;
  const auto rows = counts.back();
  counts.pop_back();
  Dims index(counts.size());
  do {
    auto* in_a = first_a + offset_of(index, strides_a) * a.item_bytes;
    auto* in_b = first_b + offset_of(index, strides_b) * b.item_bytes;
    for (std::int64_t row = 0; row < rows; ++row) visit(in_a + row * step_a, in_b + row * step_b, run_bytes);
  } while (next_index(index, counts));
}

template <class Word>
void swap_each(Bytes values, Word (*swapped)(Word)) {
  for (std::size_t at = 0; at + sizeof(Word) <= values.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &values[at], sizeof word);
    word = swapped(word);
    std::memcpy(&values[at], &word, sizeof word);
  }
}

}  // namespace

std::byte* HostBox::at(const Dims& index) const {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis)
    offset = offset * box.shape[axis] + index[axis] - box.start[axis];
  return data + offset * item_bytes;
}

std::optional<Bytes> HostBox::run_of(const Box& part) const {
  const auto elements = product(part.shape);
  if (elements == 0) return Bytes();
  const auto outer = static_cast<std::ptrdiff_t>(first_axis_of_run(box.shape, part.shape));
  if (std::any_of(part.shape.begin(), part.shape.begin() + outer, [](auto length) { return length != 1; })) return {};
  return Bytes(at(part.start), elements * item_bytes);
}

Box intersection(const Box& a, const Box& b) {
  auto shared = a;
  for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
    shared.start[axis] = std::max(a.start[axis], b.start[axis]);
    const auto end = std::min(a.start[axis] + a.shape[axis], b.start[axis] + b.shape[axis]);
    shared.shape[axis] = std::max<std::int64_t>(end - shared.start[axis], 0);
  }
  return shared;
}

void copy_part(const HostBox& from, const HostBox& to, const Box& part) {
  for_each_shared_run(from, to, part, [](const std::byte* source, std::byte* target, std::size_t size) {
    std::memcpy(target, source, size);
  });
}

void fill_part(const HostBox& to, const Box& part, std::span<const std::byte> item) {
  const bool is_one_byte = std::ranges::count(item, item[0]) == std::ssize(item);
  const std::byte* first_run = nullptr;
  for_each_shared_run(to, to, part, [&](std::byte* run, std::byte* /*the same*/, std::size_t size) {
    if (is_one_byte) {
      std::memset(run, static_cast<int>(item[0]), size);
    } else if (first_run != nullptr) {
      std::memcpy(run, first_run, size);
    } else {
      std::ranges::copy(item, run);
      for (auto done = item.size(); done < size; done *= 2) std::memcpy(run + done, run, std::min(done, size - done));
      first_run = run;
    }
  });
}

void swap_bytes(Bytes values, DType dtype) {
  const auto size = item_bytes(info(dtype).real);
  if (size == 2) swap_each<std::uint16_t>(values, [](std::uint16_t word) { return __builtin_bswap16(word); });
  if (size == 4) swap_each<std::uint32_t>(values, [](std::uint32_t word) { return __builtin_bswap32(word); });
  if (size == 8) swap_each<std::uint64_t>(values, [](std::uint64_t word) { return __builtin_bswap64(word); });
}

}  // namespace shoal
