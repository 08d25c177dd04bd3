#pragma once

#include <shoal/linalg.hpp>

namespace shoal {

// The thin QR of matrices that are no wider than they are high, and not empty.
struct ThinQr {
  explicit ThinQr(const Array& a);

  Array q() const;
  // Reads the tall factor once, where matmul(q(), square) may read it twice.
  Array q_times(const Array& square) const;

  Array r;

 private:
  Array basis_;
  std::optional<Array> correction_;  // which multiplies the basis from the right
};

}  // namespace shoal
