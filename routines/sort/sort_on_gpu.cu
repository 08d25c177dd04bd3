#include "routines/base/cells.cuh"
#include "routines/sort/gpu_sorts.hpp"
#include "routines/sort/sort.hpp"

namespace shoal {
namespace {

template <class From, class To, class Convert>
struct Converted {
  std::int64_t count;
  const From* from;
  To* to;

  __host__ __device__ std::int64_t items() const { return count; }
  __device__ void run(std::int64_t item) const { to[item] = Convert()(from[item]); }
};

template <class Convert, class From, class To>
void convert_all(Device& device, std::int64_t count, const From* from, To* to) {
  launch_items(device, Converted<From, To, Convert>{count, from, to});
}

struct WithPositiveNan {
  template <class T>
  __device__ T operator()(T value) const {
    auto bits = OrderKey<T>{};
    memcpy(&bits, &value, sizeof bits);
    if (isnan(static_cast<double>(value))) bits &= ~OrderKey<T>{} >> 1U;
    memcpy(&value, &bits, sizeof bits);
    return value;
  }
};
struct ToOrderKey {
  __device__ auto operator()(auto value) const { return order_key(value); }
};
struct Widened {
  __device__ std::int64_t operator()(std::uint32_t position) const { return position; }
};

struct Numbering {
  std::int64_t length;
  std::uint32_t* positions;

  SHOAL_BOTH_DEVICES void operator()(std::int64_t line, std::int64_t at) const {
    positions[line * length + at] = static_cast<std::uint32_t>(at);
  }
};

}  // namespace

template <class Key>
void sort_with_positions(Device& device, Workspace& workspace, KeyLines<Key>& lines) {
  if (!lines.suits_radix_sort()) return merge_sort(device, lines.keys.sorted, lines);
  for_each_cell(device, lines.lines, lines.length, Numbering{lines.length, lines.positions.sorted});
  radix_sort(device, workspace, lines);
}

template void sort_with_positions(Device&, Workspace&, KeyLines<std::uint32_t>&);

void sort_on_gpu(Device& device, const Sort& sort) {
  visit_sorted(sort.dtype, [&]<class T>(T) {
    Workspace workspace(device, sort.scratch);
    const auto* input = static_cast<const T*>(sort.input);
    KeyLines<T> lines{sort.lines, sort.length, {static_cast<T*>(sort.output)}};
    if (sort.length > sorted_tile_length) lines.keys.spare = workspace.take<T>(sort.count());
    if (!lines.suits_radix_sort()) return merge_sort(device, input, lines);
    convert_all<WithPositiveNan>(device, sort.count(), input, lines.keys.sorted);
    radix_sort(device, workspace, lines);
    if (lines.keys.sorted != sort.output) copy_on(device, sort.output, lines.keys.sorted, sort.count() * sizeof(T));
  });
}

void argsort_on_gpu(Device& device, const Sort& sort) {
  visit_sorted(sort.dtype, [&]<class T>(T) {
    using Key = OrderKey<T>;
    Workspace workspace(device, sort.scratch);
    const auto count = sort.count();
    KeyLines<Key> lines{sort.lines,
                        sort.length,
                        {workspace.take<Key>(count), static_cast<Key*>(sort.output)},
                        {workspace.take<std::uint32_t>(count), workspace.take<std::uint32_t>(count)}};
    convert_all<ToOrderKey>(device, count, static_cast<const T*>(sort.input), lines.keys.sorted);
    sort_with_positions(device, workspace, lines);
    convert_all<Widened>(device, count, lines.positions.sorted, static_cast<std::int64_t*>(sort.output));
  });
}

}  // namespace shoal
