#pragma once

#include "device/cuda/fused_source.hpp"

namespace shoal::cuda {

// One launch: up to a kernel's worth of pieces.
struct FusedCall {
  Layout layout{};
  Words arguments{};
  std::size_t pieces = 0;   // mirrors too
  std::int64_t blocks = 0;  // of the largest piece
  double drawn_values = 0;  // about how many random values it computes

  std::size_t grid_rows() const { return layout.mirrored() ? pieces / 2 : pieces; }
};

// Groups a program's pieces into launches.
//
// Where one piece reads transposed what another reads directly, as chunks (i, j) and (j, i) of a * a.T do, the second
// is the first's mirror. One block then does a tile of each, and reads their common memory once.
std::vector<FusedCall> plan_calls(const Launch& launch);

}  // namespace shoal::cuda
