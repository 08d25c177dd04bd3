// Making, arranging and reducing arrays.
#include "python/native/conversions.hpp"
#include "python/native/tensors.hpp"

#include <shoal/creation.hpp>
#include <shoal/differences.hpp>
#include <shoal/dlpack.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/random.hpp>
#include <shoal/reductions.hpp>

#include <array>
#include <bit>

namespace shoal::python {
namespace {

using Dtype = std::optional<DType>;
using Axis = std::optional<int>;
using Length = std::int64_t;
using Arrays = std::vector<Array>;

void add_creation(nb::module_& module) {
  define(
      module, "full", +[](const Shape& shape, Scalar value, Dtype dtype, const Chunks& chunks) {
        return full(shape, value, {.chunks = chunks, .dtype = dtype});
      });
  define(
      module, "full_like",
      +[](const Array& model, Scalar value, Dtype dtype) { return full_like(model, value, {.dtype = dtype}); });
  define(
      module, "arange", +[](Scalar start, Scalar stop, Scalar step, Dtype dtype, const Chunks& chunks) {
        return arange(start, stop, step, {.chunks = chunks, .dtype = dtype});
      });
  define(
      module, "linspace",
      +[](double start, double stop, Length count, bool endpoint, Dtype dtype, const Chunks& chunks) {
        return linspace(start, stop, count, {.endpoint = endpoint, .chunks = chunks, .dtype = dtype});
      });
  define(
      module, "eye", +[](Length rows, Length columns, Length k, Dtype dtype, const Chunks& chunks) {
        return eye(rows, columns, {.k = k, .chunks = chunks, .dtype = dtype});
      });
  define(
      module, "from_tensor", +[](nb::handle tensor, Dtype read_as, const Chunks& chunks) {
        return from_array(ImportedTensor(tensor, false, read_as).tensor(), {.chunks = chunks});
      });
  define(module, "tril", +[](const Array& a, Length k) { return tril(a, k); });
  define(module, "triu", +[](const Array& a, Length k) { return triu(a, k); });
  define(module, "diag", +[](const Array& a, Length k) { return diag(a, k); });
}

RandomState& state_in(nb::handle object) { return nb::cast<RandomState&>(object); }

void add_random(nb::module_& module) {
  using Words = std::array<std::uint64_t, 2>;  // the seed, and the number of draws made
  nb::class_<RandomState>(module, "RandomState")
      .def(nb::init<>())
      .def(nb::init<std::uint64_t>())
      .def("__getstate__",
           [](const RandomState& self) {
             const auto words = std::bit_cast<Words>(self);
             return nb::make_tuple(words[0], words[1]);
           })
      .def("__setstate__", [](RandomState& self, const nb::tuple& state) {
        const Words words{from<std::uint64_t>(state[0]), from<std::uint64_t>(state[1])};
        new (&self) RandomState(std::bit_cast<RandomState>(words));
      });
  define(
      module, "normal",
      +[](nb::handle state, double mean, double stddev, const Shape& shape, Dtype dtype, const Chunks& chunks) {
        return state_in(state).normal(mean, stddev, shape, {.chunks = chunks, .dtype = dtype});
      });
  define(
      module, "uniform",
      +[](nb::handle state, double low, double high, const Shape& shape, Dtype dtype, const Chunks& chunks) {
        return state_in(state).uniform(low, high, shape, {.chunks = chunks, .dtype = dtype});
      });
  define(
      module, "integers",
      +[](nb::handle state, Length low, Length high, const Shape& shape, Dtype dtype, const Chunks& chunks) {
        return state_in(state).integers(low, high, shape, {.chunks = chunks, .dtype = dtype});
      });
  define(
      module, "exponential",
      +[](nb::handle state, double scale, const Shape& shape, Dtype dtype, const Chunks& chunks) {
        return state_in(state).exponential(scale, shape, {.chunks = chunks, .dtype = dtype});
      });
  define(
      module, "choice",
      +[](nb::handle state, Length count, const Shape& shape, bool replace, const std::optional<Array>& p,
          const Chunks& chunks) {
        return state_in(state).choice(count, shape, {.replace = replace, .p = p, .chunks = chunks});
      });
  define(
      module, "permutation", +[](nb::handle state, Length count, const Chunks& chunks) {
        return state_in(state).permutation(count, {.chunks = chunks});
      });
}

void add_arrangement(nb::module_& module) {
  define(module, "reshape", +[](const Array& a, const Shape& shape) { return a.reshape(shape); });
  define(module, "rechunk", +[](const Array& a, const Chunks& chunks) { return a.rechunk(chunks); });
  define(module, "broadcast_arrays", broadcast_arrays);
  define(module, "roll", +[](const Array& a, const Shape& shifts, const Axes& axes) { return roll(a, shifts, axes); });
  define(module, "concat", concat);
  define(module, "stack", stack);
  define(module, "repeat", +[](const Array& a, Length count, Axis axis) { return repeat(a, count, axis); });
  define(module, "tile", tile);
  define(
      module, "pad", +[](const Array& a, const std::vector<Shape>& pairs, PadMode mode, Scalar value) {
        std::vector<PadWidth> widths;
        widths.reserve(pairs.size());
        for (const auto& pair : pairs) widths.push_back({pair[0], pair[1]});
        return pad(a, widths, {.mode = mode, .constant_values = value});
      });
  define(module, "take", +[](const Array& a, const Array& indexes, Axis axis) { return take(a, indexes, axis); });
  // The indexes are a contiguous NumPy array of int64, with one axis.
  define(
      module, "take_listed", +[](const Array& a, nb::handle indexes, Axis axis) {
        const auto listed =
            nb::cast<nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>>(indexes);
        return take(a, std::vector(listed.data(), listed.data() + listed.size()), axis);
      });
  define(module, "take_along_axis", take_along_axis);
  define(module, "put_along_axis", put_along_axis);
  define(
      module, "diff",
      +[](const Array& a, int n, int axis, const std::optional<Operand>& prepend,
          const std::optional<Operand>& append) {
        return diff(a, {.axis = axis, .n = n, .prepend = prepend, .append = append});
      });
  define(
      module, "gradient", +[](const Array& a, const Axes& axes, const std::vector<Operand>& spacing, int edge_order) {
        return gradient(a, {.axis = axes, .spacing = spacing, .edge_order = edge_order});
      });
}

template <Array (*reduce)(const Array&, const ReduceOptions&)>
Array reduction(const Array& a, const Axes& axes, bool keepdims) {
  return reduce(a, {.axis = axes, .keepdims = keepdims});
}

template <Array (*reduce)(const Array&, const VarianceOptions&)>
Array spread(const Array& a, const Axes& axes, bool keepdims, int ddof) {
  return reduce(a, {.axis = axes, .keepdims = keepdims, .ddof = ddof});
}

Array deviation(const Array& a, const VarianceOptions& options) { return a.std(options); }

void add_reductions(nb::module_& module) {
#define SHOAL_REDUCTION(name) define(module, #name, reduction<name>);
  // clang-format off
  SHOAL_REDUCTION(sum) SHOAL_REDUCTION(prod) SHOAL_REDUCTION(mean) SHOAL_REDUCTION(min) SHOAL_REDUCTION(max)
  SHOAL_REDUCTION(argmin) SHOAL_REDUCTION(argmax) SHOAL_REDUCTION(all) SHOAL_REDUCTION(any)
  SHOAL_REDUCTION(count_nonzero) SHOAL_REDUCTION(nansum) SHOAL_REDUCTION(nanprod) SHOAL_REDUCTION(nanmean)
  SHOAL_REDUCTION(nanmin) SHOAL_REDUCTION(nanmax) SHOAL_REDUCTION(nanargmin) SHOAL_REDUCTION(nanargmax)
      // clang-format on
      define(module, "var", spread<var>);
  define(module, "std", spread<deviation>);
  define(module, "nanvar", spread<nanvar>);
  define(module, "nanstd", spread<nanstd>);
  define(
      module, "vector_norm", +[](const Array& a, const Axes& axes, bool keepdims, double ord) {
        return vector_norm(a, {.axis = axes, .keepdims = keepdims, .ord = ord});
      });
  define(
      module, "cumulative_sum", +[](const Array& a, Axis axis, bool initial) {
        return cumulative_sum(a, {.axis = axis, .include_initial = initial});
      });
  define(
      module, "cumulative_prod", +[](const Array& a, Axis axis, bool initial) {
        return cumulative_prod(a, {.axis = axis, .include_initial = initial});
      });
  define(
      module, "bincount", +[](const Array& a, Length length, const std::optional<Array>& weights) {
        return bincount(a, length, {.weights = weights});
      });
  define(module, "histogram", histogram);
  define(
      module, "sum_by_key",
      +[](const Array& values, const Array& keys, Length length) { return sum_by_key(values, keys, length); });
  define(
      module, "min_by_key",
      +[](const Array& values, const Array& keys, Length length) { return min_by_key(values, keys, length); });
  define(
      module, "max_by_key",
      +[](const Array& values, const Array& keys, Length length) { return max_by_key(values, keys, length); });
}

}  // namespace

void add_array_functions(nb::module_& module) {
  for (const auto add : {add_creation, add_random, add_arrangement, add_reductions}) add(module);
}

}  // namespace shoal::python
