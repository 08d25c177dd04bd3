// Discrete Fourier transforms, along axes of any length and with any chunks. Half floats, float32 and complex64 give
// single precision, and every other dtype gives double.
#pragma once

#include <shoal/array.hpp>

namespace shoal::fft {

/// Which direction is divided by the length. `ortho` divides both by its root.
enum class Norm { backward, ortho, forward };

struct Options {
  SHOAL_NAMED_ONLY;
  std::optional<std::int64_t> n{};  ///< The length of the signal. The input is cut or filled with zeros to suit it.
  int axis = -1;
  Norm norm = Norm::backward;
};

Array fft(const Array& a, const Options& options = {});
Array ifft(const Array& a, const Options& options = {});
/// The n / 2 + 1 frequencies of a real signal that are not negative.
Array rfft(const Array& a, const Options& options = {});
/// The real signal that has those frequencies. By default its length is even.
Array irfft(const Array& a, const Options& options = {});
/// The real spectrum of a Hermitian signal, of which the first half is given.
Array hfft(const Array& a, const Options& options = {});
Array ihfft(const Array& a, const Options& options = {});

struct AxesOptions {
  SHOAL_NAMED_ONLY;
  std::optional<Shape> s{};  ///< The signal's length along each of the axes. -1 keeps the input's.
  Axes axes{};               ///< By default all, or as many of the last as `s` has lengths.
  Norm norm = Norm::backward;
};

Array fftn(const Array& a, const AxesOptions& options = {});
Array ifftn(const Array& a, const AxesOptions& options = {});
/// The last of the axes is halved, as in `rfft`.
Array rfftn(const Array& a, const AxesOptions& options = {});
Array irfftn(const Array& a, const AxesOptions& options = {});
// The same, by default over the last two axes.
Array fft2(const Array& a, const AxesOptions& options = {});
Array ifft2(const Array& a, const AxesOptions& options = {});
Array rfft2(const Array& a, const AxesOptions& options = {});
Array irfft2(const Array& a, const AxesOptions& options = {});

struct FrequencyOptions {
  SHOAL_NAMED_ONLY;
  double d = 1;  ///< The distance between samples.
  Chunks chunks{};
  std::optional<DType> dtype{};  ///< By default float64.
};
/// The frequency of each element of `fft`, in cycles for each unit of `d`.
Array fftfreq(Integer n, const FrequencyOptions& options = {});
Array rfftfreq(Integer n, const FrequencyOptions& options = {});

/// Moves frequency 0 to the middle of these axes, or by default of all.
Array fftshift(const Array& a, const Axes& axes = {});
Array ifftshift(const Array& a, const Axes& axes = {});

}  // namespace shoal::fft
