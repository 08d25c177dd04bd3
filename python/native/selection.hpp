// What a mask selects has no shape until the cluster has counted the mask. That waits until a program needs the shape
// or the values, so a[m] = f(a[m], b[m]) becomes where(m, f(a, b), a), and waits for nothing. The GIL guards all of it.
#pragma once

#include "python/native/package.hpp"
#include "python/native/variable.hpp"

namespace shoal::python {

class Selection {
 public:
  Selection(Expr mask, Expr everywhere, std::function<Array()> count, int depth);

  bool is_counted() const { return counted_ != nullptr; }
  // The selected elements. The first call waits for the cluster.
  Expr counted();

  // These two are null once it is counted. The second has the mask's shape, and the elements in their places.
  const Expr& mask() const { return mask_; }
  const Expr& everywhere() const { return everywhere_; }
  // How many functions lie between it and an array.
  int depth() const { return depth_; }

 private:
  Expr mask_;
  Expr everywhere_;
  std::function<Array()> count_;
  Expr counted_;
  int depth_;
};

// An elementwise function of selections by one mask and of single numbers. Null for any other operands, or if one is
// counted. With `dtype`, the result is cast to it.
std::shared_ptr<Selection> selection_of(Array (*function)(const Array&), nb::handle a);
std::shared_ptr<Selection> selection_of(Array (*function)(const Operand&, const Operand&), nb::handle a, nb::handle b,
                                        std::optional<DType> dtype = {});

// Whether any operand might be a selection that is not counted. Most programs need look no further.
bool has_selections();

}  // namespace shoal::python
