#include "call.hpp"

#include <shoal/fft.hpp>

namespace shoal::differential {
namespace {

fft::Norm norm_of(const Call& call) { return call["norm"].one_of<fft::Norm>({"backward", "ortho", "forward"}); }

fft::Options along_one(const Call& call) {
  return {.n = call["n"].maybe(&Argument::integer), .axis = call.axis(), .norm = norm_of(call)};
}

fft::AxesOptions along_many(const Call& call) {
  return {.s = call["s"].maybe(&Argument::shape), .axes = call["axes"].axes(), .norm = norm_of(call)};
}

fft::FrequencyOptions frequency_options(const Call& call) {
  return {.d = call["d"].real(), .chunks = call.chunks(), .dtype = call.dtype()};
}

}  // namespace

#define ALONG_ONE(name) ROW(name, fft::name(call.array(), along_one(call)))
#define ALONG_MANY(name) ROW(name, fft::name(call.array(), along_many(call)))

Functions fft_functions() {
  // clang-format off
  return {
      ALONG_ONE(fft), ALONG_ONE(ifft), ALONG_ONE(rfft), ALONG_ONE(irfft), ALONG_ONE(hfft), ALONG_ONE(ihfft),
      ALONG_MANY(fftn), ALONG_MANY(ifftn), ALONG_MANY(rfftn), ALONG_MANY(irfftn),
      ALONG_MANY(fft2), ALONG_MANY(ifft2), ALONG_MANY(rfft2), ALONG_MANY(irfft2),
      // clang-format on
      ROW(fftfreq, fft::fftfreq(call["n"].integer(), frequency_options(call))),
      ROW(rfftfreq, fft::rfftfreq(call["n"].integer(), frequency_options(call))),
      ROW(fftshift, fft::fftshift(call.array(), call["axes"].axes())),
      ROW(ifftshift, fft::ifftshift(call.array(), call["axes"].axes())),
  };
}

}  // namespace shoal::differential
