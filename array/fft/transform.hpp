#pragma once

#include "routines/fft/fft.hpp"

#include <shoal/array.hpp>

namespace shoal {

// The transform along one axis, without scaling, for a signal of this length. The input is cut or filled to suit that.
Array transformed(const Array& a, int axis, FftKind kind, std::int64_t length);

}  // namespace shoal
