// The discrete Fourier transform of each line of a chunk, without any scaling.
//
// Arguments: the number of lines, the length of a signal, and a FftKind. Each line is contiguous. The routine's dtype
// is that of the complex side.
#pragma once

#include "routines/base/routine_call.hpp"

namespace shoal {

enum class FftKind : std::uint8_t {
  forward,
  inverse,
  from_real,  // forward, to the length / 2 + 1 frequencies that are not negative
  to_real,    // its inverse, which ignores the imaginary parts that a real signal cannot have
};

// All that a library's plan depends on.
struct FftShape {
  DType dtype;
  std::int64_t lines, length;
  FftKind kind;

  bool has_real_side() const { return kind == FftKind::from_real || kind == FftKind::to_real; }
  std::int64_t frequencies() const { return has_real_side() ? length / 2 + 1 : length; }
  std::int64_t input_length() const { return kind == FftKind::to_real ? frequencies() : length; }
  std::int64_t output_length() const { return kind == FftKind::to_real ? length : frequencies(); }
  DType input_dtype() const { return kind == FftKind::from_real ? info(dtype).real : dtype; }
  DType output_dtype() const { return kind == FftKind::to_real ? info(dtype).real : dtype; }
  bool operator==(const FftShape&) const = default;
};

struct Fft {
  FftShape shape;
  std::byte* input;  // which is only read
  std::byte* output;
  Bytes scratch;
};

Fft check_fft(const RoutineCall& call);
void fft_on_cpu(Device& device, const Fft& fft);
void fft_on_gpu(Device& device, const Fft& fft);
std::int64_t fft_scratch_on_gpu(const Routine& routine, std::span<const std::int64_t> arguments);

}  // namespace shoal
