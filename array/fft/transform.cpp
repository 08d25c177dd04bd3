// A line that fits a chunk goes to the library whole. A longer one is folded into a matrix, which is transformed along
// its columns and then along its rows. A prime length cannot be folded, and becomes a convolution of a length that can.
#include "array/fft/transform.hpp"

#include "array/api/blocks.hpp"
#include "array/api/lines.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

#include <bit>
#include <cmath>
#include <numbers>

namespace shoal {
namespace {

// The squares of its indexes fit 64 bits.
constexpr std::int64_t max_prime_length = std::int64_t{1} << 32;
// Bounds the search for a factor.
constexpr std::int64_t max_rows = 1 << 24;
// A transform takes as long as writing its result so many times.
constexpr std::int64_t passes = 4;

Array resized(const Array& a, int axis, std::int64_t length) {
  if (length <= a.shape()[axis]) return slice(a, axis, 0, length);
  std::vector<PadWidth> widths(a.ndim());
  widths[axis].after = length - a.shape()[axis];
  return pad(a, widths);
}

// cuFFT can transform the columns of a chunk too, but that takes longer than two transpositions.
Array in_whole_lines(const Array& a, int axis, const FftShape& shape) {
  const auto lines = expression_of(as_lines(a, axis));
  const auto task_for = [shape](std::int64_t chunk, const Box& box) {
    const auto elements = product(box.shape);
    return expr::BlockTask{{{0, chunk}},
                           {elements / shape.output_length(), shape.length, static_cast<std::int64_t>(shape.kind)},
                           std::min(elements, max_elements / 64) * item_bytes(shape.dtype) * passes};
  };
  const auto result = blocks(Routine{"fft", shape.dtype}, shape.output_dtype(),
                             with_cuts(lines->grid, a.ndim() - 1, Cuts::whole(shape.output_length())), {lines},
                             ReplayKey("fft", shape.length, shape.kind), task_for);
  return moveaxis(array_of(result), -1, axis);
}

// The spectrum of a real signal, from its frequencies that are not negative.
Array mirrored(const Array& half, int axis, std::int64_t length) {
  const auto negative = length - half.shape()[axis];
  return negative == 0 ? half : concat({half, conj(slice(half, axis, negative, negative, -1))}, axis);
}

// The root of unity that has so many of `whole` steps around the circle.
Array turned(const Array& steps, std::int64_t whole, FftKind kind, DType dtype) {
  const auto step = (kind == FftKind::forward ? -2 : 2) * std::numbers::pi / static_cast<double>(whole);
  const auto angle = steps.astype(DType::float64) * step;
  return make_complex(cos(angle), sin(angle)).astype(dtype);
}

// These two work along the last axis.

Array folded(const Array& a, FftKind kind, std::int64_t rows) {
  const auto last = a.ndim() - 1;
  auto shape = expression_of(a)->shape();
  const auto length = std::exchange(shape.back(), rows);
  shape.push_back(length / rows);
  const auto columns = transformed(a.reshape(shape), last, kind, rows);
  const auto& grid = expression_of(columns)->grid;
  const auto steps = array_of(index_along(grid, last)) * array_of(index_along(grid, last + 1));
  const auto both = transformed(columns * turned(steps, length, kind, a.dtype()), last + 1, kind, length / rows);
  return swapaxes(both, -1, -2).reshape(a.shape());
}

// Bluestein's method.
Array convolved(const Array& a, FftKind kind) {
  const auto last = a.ndim() - 1;
  const auto length = a.shape()[last];
  if (length > max_prime_length)
    fail(Errc::invalid_argument, "fft: the length {} is over 2^32, and has no factor to cut it by", length);
  const auto padded = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(2 * length - 1)));
  const auto& grid = expression_of(a)->grid;
  const auto cuts = Cuts::regular(
      padded,
      std::max(grid[last].longest(), small_chunk_elements / largest_chunk(with_cuts(grid, last, Cuts::whole(1)))));
  const auto chirp_at = [&](const Array& index) {
    return turned(square(index.astype(DType::uint64)) % (2 * length), 2 * length, kind, a.dtype());
  };
  const auto spectrum = [&](const Array& signal) {
    const auto whole = expression_of(resized(signal, signal.ndim() - 1, padded));
    const auto even = rechunk(whole, with_cuts(whole->grid, signal.ndim() - 1, cuts));
    return transformed(array_of(even), signal.ndim() - 1, FftKind::forward, padded);
  };
  const auto chirp = chirp_at(array_of(index_along({grid[last]}, 0)));
  const auto index = array_of(index_along({cuts}, 0));
  const auto distance = minimum(index, padded - index);
  const auto kernel = where(distance < length, conj(chirp_at(distance)), 0) * (1 / static_cast<double>(padded));
  return slice(transformed(spectrum(a * chirp) * spectrum(kernel), last, FftKind::inverse, padded), last, 0, length) *
         chirp;
}

Array across_chunks(const Array& a, int axis, FftKind kind) {
  const auto length = a.shape()[axis];
  auto rows = std::min(static_cast<std::int64_t>(std::sqrt(static_cast<double>(length))), max_rows);
  while (length % rows != 0) --rows;
  const auto lines = moveaxis(a, axis, -1);
  return moveaxis(rows > 1 ? folded(lines, kind, rows) : convolved(lines, kind), -1, axis);
}

}  // namespace

Array transformed(const Array& a, int axis, FftKind kind, std::int64_t length) {
  const auto dtype = is_inexact(a.dtype()) ? result_type(a.dtype(), DType::complex64) : DType::complex128;
  const FftShape shape{dtype, 0, length, kind};
  if (a.size() == 0) return resized(a.astype(shape.output_dtype()), axis, shape.output_length());
  const auto sized = resized(a, axis, shape.input_length());
  const auto input = sized.astype(shape.input_dtype());
  if (shape.input_length() <= usual_elements(expression_of(input)->grid)) {
    if (shape.has_real_side() || is_complex(a.dtype())) return in_whole_lines(input, axis, shape);
    const auto spectrum = mirrored(transformed(sized, axis, FftKind::from_real, length), axis, length);
    return kind == FftKind::forward ? spectrum : conj(spectrum);
  }
  if (kind == FftKind::from_real)
    return slice(across_chunks(input.astype(dtype), axis, FftKind::forward), axis, 0, shape.frequencies());
  if (kind != FftKind::to_real) return across_chunks(input, axis, kind);
  return real(across_chunks(mirrored(input, axis, length), axis, FftKind::inverse));
}

}  // namespace shoal
