#include "routines/base/cells.cuh"
#include "routines/running_product/running_product.hpp"

#include <cmath>

namespace shoal {
namespace {

using Complex = math::Complex<double>;

SHOAL_BOTH_DEVICES std::uint64_t times(std::uint64_t a, std::uint64_t b) { return a * b; }
SHOAL_BOTH_DEVICES double times(double a, double b) { return a * b; }
SHOAL_BOTH_DEVICES Complex times(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

SHOAL_BOTH_DEVICES double size_of(std::uint64_t /*value*/) { return 1; }
SHOAL_BOTH_DEVICES double size_of(double value) { return fabs(value); }
SHOAL_BOTH_DEVICES double size_of(Complex value) { return fmax(fabs(value.re), fabs(value.im)); }

SHOAL_BOTH_DEVICES std::uint64_t scaled(std::uint64_t value, std::int64_t /*exponent*/) { return value; }
SHOAL_BOTH_DEVICES double scaled(double value, std::int64_t exponent) {
  return ldexp(value, static_cast<int>(exponent > 4096 ? 4096 : exponent < -4096 ? -4096 : exponent));
}
SHOAL_BOTH_DEVICES Complex scaled(Complex value, std::int64_t exponent) {
  return {scaled(value.re, exponent), scaled(value.im, exponent)};
}

// A product that neither overflows nor underflows.
template <class T>
struct Unbounded {
  T fraction{1};
  std::int64_t exponent = 0;

  SHOAL_BOTH_DEVICES void multiply(T factor) { fraction = moderated(times(fraction, moderated(factor))); }
  SHOAL_BOTH_DEVICES T moderated(T value) {
    const double size = size_of(value);
    if ((size > 0x1p-400 && size < 0x1p400) || size == 0 || !(size < HUGE_VAL)) return value;
    const int shift = ilogb(size);
    exponent += shift;
    return scaled(value, -shift);
  }
};

// A cell is one span of one line.
template <class T>
struct MultiplySpan : RunningProduct {
  SHOAL_BOTH_DEVICES void operator()(std::int64_t row, std::int64_t line) const {
    const auto* values = static_cast<const T*>(input);
    auto* results = static_cast<T*>(output);
    const auto before = row % spans * product_span_length;
    const auto rest = shape.length - before;
    const auto first = (row / spans * shape.length + before) * shape.inner + line;
    const auto end =
        first + (step == ProductStep::carries || rest < product_span_length ? rest : product_span_length) * shape.inner;
    const auto span = row * shape.inner + line;
    if (step == ProductStep::running) {
      T product = carries != nullptr ? times(static_cast<const T*>(carries)[span], values[first]) : values[first];
      results[first] = product;
      for (auto at = first + shape.inner; at < end; at += shape.inner)
        results[at] = product = times(product, values[at]);
      return;
    }
    Unbounded<T> product;
    for (auto at = first; at < end; at += shape.inner) {
      if (step == ProductStep::carries) {
        results[at] = scaled(product.fraction, product.exponent);
        product.exponent += exponents[at];
      }
      product.multiply(values[at]);
    }
    if (step == ProductStep::carries) return;
    results[span] = product.fraction;
    exponents[span] = product.exponent;
  }
};

}  // namespace

void run_running_product(Device& device, const RunningProduct& product) {
  const auto run = [&]<class T>(T) {
    for_each_cell(device, product.shape.outer * product.spans, product.shape.inner, MultiplySpan<T>{product});
  };
  if (product.dtype == DType::int64) return run(std::uint64_t{});
  product.dtype == DType::float64 ? run(double{}) : run(Complex{});
}

}  // namespace shoal
