#include "array/api/axis_list.hpp"
#include "array/api/blocks.hpp"
#include "array/fft/transform.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/fft.hpp>
#include <shoal/manipulation.hpp>

#include <cmath>
#include <numeric>

namespace shoal::fft {
namespace {

struct Pass {
  int axis;
  std::optional<std::int64_t> length;
};

// Each part alone, which is cheaper than a complex product, and keeps an infinity out of the other part.
Array scaled(const Array& a, double factor) {
  if (factor == 1) return a;
  return is_complex(a.dtype()) ? make_complex(real(a) * factor, imag(a) * factor) : a * factor;
}

// `kind` is that of the last pass. The others are complex, in the same direction.
Array transform(const char* function, Array a, const std::vector<Pass>& passes, FftKind kind, Norm norm) {
  if (kind == FftKind::from_real && is_complex(a.dtype()))
    fail(Errc::invalid_argument, "{} takes real values, not {}", function, to_string(a.dtype()));
  if (passes.empty() && (kind == FftKind::from_real || kind == FftKind::to_real))
    fail(Errc::invalid_argument, "{} needs an axis", function);
  const bool is_inverse = kind == FftKind::inverse || kind == FftKind::to_real;
  double elements = 1;
  // A real signal is the first to be read, or the last to be made.
  for (std::size_t step = 0; step < passes.size(); ++step) {
    const auto& pass = passes[kind == FftKind::to_real ? step : passes.size() - 1 - step];
    const auto own = &pass == &passes.back() ? kind : is_inverse ? FftKind::inverse : FftKind::forward;
    const auto given = a.shape()[pass.axis];
    const auto length = pass.length.value_or(own == FftKind::to_real ? 2 * (given - 1) : given);
    if (length < 1 || length > max_elements)
      fail(Errc::invalid_argument, "{}: a signal of length {} along axis {} has no transform", function, length,
           pass.axis);
    a = transformed(a, pass.axis, own, length);
    elements *= static_cast<double>(length);
  }
  if (norm == Norm::ortho) return scaled(a, 1 / std::sqrt(elements));
  return is_inverse == (norm == Norm::backward) ? scaled(a, 1 / elements) : a;
}

Array along_one(const char* function, const Array& a, const Options& options, FftKind kind, bool swaps_norm = false) {
  auto norm = options.norm;
  if (swaps_norm && norm != Norm::ortho) norm = norm == Norm::forward ? Norm::backward : Norm::forward;
  return transform(function, a, {{checked_axis(function, options.axis, a.shape().size()), options.n}}, kind, norm);
}

// Without axes or lengths it takes the last `usual_count` axes.
Array along_many(const char* function, const Array& a, const AxesOptions& options, FftKind kind, int usual_count) {
  std::vector<int> last(options.s ? options.s->size() : usual_count);
  std::iota(last.begin(), last.end(), -static_cast<int>(last.size()));
  const auto axes = checked_axes(function, detail::Access::list(options.axes) ? options.axes : last, a.shape().size());
  if (options.s && options.s->size() != axes.size())
    fail(Errc::invalid_argument, "{}: {} lengths are given for {} axes", function, options.s->size(), axes.size());
  std::vector<Pass> passes;
  for (const auto axis : axes) {
    auto length = options.s ? std::optional((*options.s)[passes.size()]) : std::nullopt;
    if (length == -1) length = a.shape()[axis];
    passes.push_back({axis, length});
  }
  return transform(function, a, passes, kind, options.norm);
}

Array frequencies(const char* function, std::int64_t n, const FrequencyOptions& options, bool is_real) {
  const auto dtype = options.dtype.value_or(DType::float64);
  if (n < 1 || options.d == 0 || !is_float(dtype)) {
    fail(Errc::invalid_argument,
         "{} needs a positive length, a distance that is not zero and a real float, not {}, {} and {}", function, n,
         options.d, to_string(dtype));
  }
  const auto index = arange(is_real ? n / 2 + 1 : n, {.chunks = options.chunks});
  const auto cycles = is_real ? index : where(index > (n - 1) / 2, index - n, index);
  return (cycles * (1 / (static_cast<double>(n) * options.d))).astype(dtype);
}

Array shifted(const char* function, Array a, const Axes& axes, int direction) {
  for (const auto axis : checked_axes(function, axes, a.shape().size()))
    a = roll(a, direction * (a.shape()[axis] / 2), axis);
  return a;
}

}  // namespace

Array fft(const Array& a, const Options& options) { return along_one("fft", a, options, FftKind::forward); }
Array ifft(const Array& a, const Options& options) { return along_one("ifft", a, options, FftKind::inverse); }
Array rfft(const Array& a, const Options& options) { return along_one("rfft", a, options, FftKind::from_real); }
Array irfft(const Array& a, const Options& options) { return along_one("irfft", a, options, FftKind::to_real); }
Array hfft(const Array& a, const Options& options) {
  return along_one("hfft", conj(a), options, FftKind::to_real, true);
}
Array ihfft(const Array& a, const Options& options) {
  return conj(along_one("ihfft", a, options, FftKind::from_real, true));
}

Array fftn(const Array& a, const AxesOptions& options) {
  return along_many("fftn", a, options, FftKind::forward, a.ndim());
}
Array ifftn(const Array& a, const AxesOptions& options) {
  return along_many("ifftn", a, options, FftKind::inverse, a.ndim());
}
Array rfftn(const Array& a, const AxesOptions& options) {
  return along_many("rfftn", a, options, FftKind::from_real, a.ndim());
}
Array irfftn(const Array& a, const AxesOptions& options) {
  return along_many("irfftn", a, options, FftKind::to_real, a.ndim());
}
Array fft2(const Array& a, const AxesOptions& options) { return along_many("fft2", a, options, FftKind::forward, 2); }
Array ifft2(const Array& a, const AxesOptions& options) { return along_many("ifft2", a, options, FftKind::inverse, 2); }
Array rfft2(const Array& a, const AxesOptions& options) {
  return along_many("rfft2", a, options, FftKind::from_real, 2);
}
Array irfft2(const Array& a, const AxesOptions& options) {
  return along_many("irfft2", a, options, FftKind::to_real, 2);
}

Array fftfreq(Integer n, const FrequencyOptions& options) { return frequencies("fftfreq", n.value(), options, false); }
Array rfftfreq(Integer n, const FrequencyOptions& options) { return frequencies("rfftfreq", n.value(), options, true); }

Array fftshift(const Array& a, const Axes& axes) { return shifted("fftshift", a, axes, 1); }
Array ifftshift(const Array& a, const Axes& axes) { return shifted("ifftshift", a, axes, -1); }

}  // namespace shoal::fft
