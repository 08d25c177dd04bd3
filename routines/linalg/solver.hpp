// LAPACK's operations on either device. Each works in place, on every matrix of a stack, and no matrix is empty. An
// `info` gets a number for each matrix, which is zero unless the operation has failed for it.
#pragma once

#include "routines/base/routine_call.hpp"
#include "routines/base/workspace.hpp"
#include "routines/linalg/matrices.hpp"

namespace shoal {

struct TriangleUse {
  bool lower = true;
  bool unit_diagonal = false;
  bool adjoint_on_right = false;  // solves x t' = b, instead of t x = b
};

class Solver {
 public:
  virtual ~Solver() = default;

  // Of the lower triangle. It may spoil the upper one.
  virtual void cholesky(Matrices a, int* info) = 0;
  // Row i was swapped with row pivots[i], counted from 1. No matrix is wider than it is high.
  virtual void lu(Matrices a, int* pivots, int* info) = 0;
  virtual void solve(Matrices triangle, Matrices b, TriangleUse use) = 0;
  // c -= a b, or c -= a b'.
  virtual void subtract_product(Matrices c, Matrices a, Matrices b, bool b_adjoint) = 0;
  // Leaves R, and Householder's reflectors below it, with a column of their scales for each matrix.
  virtual void qr(Matrices a, Matrices scales) = 0;
  // Turns the reflectors in the first columns into Q.
  virtual void form_q(Matrices q, Matrices scales) = 0;
  // No matrix is wider than it is high. `u` and `vh` are square, or both empty.
  virtual void svd(Matrices a, Matrices values, Matrices u, Matrices vh, int* info) = 0;
  // Of the lower triangle. The vectors replace the matrix.
  virtual void eigh(Matrices a, Matrices values, bool wants_vectors, int* info) = 0;
  // A real matrix gives all real parts and then all imaginary ones. Its two vectors for a pair of conjugate values are
  // the real and the imaginary part of the first one's. `vectors` may be empty.
  virtual void eig(Matrices a, Matrices values, Matrices vectors, int* info) = 0;
};

std::unique_ptr<Solver> lapack_solver();
std::unique_ptr<Solver> cuda_solver(Device& device, Workspace& workspace);

// What a routine of this folder has to work with.
struct SolverTask {
  SolverTask(Device& on, const RoutineCall& routine_call);

  // The buffer, which must hold exactly such matrices, of the routine's dtype unless another is given.
  Matrices in(Bytes buffer, std::int64_t rows, std::int64_t columns, std::optional<DType> dtype = {}) const;
  // The same, in the workspace.
  Matrices take(std::int64_t rows, std::int64_t columns);
  // Fills matrices that have no gaps with the first input.
  void copy_input(Matrices to) const;
  // An extra output, with so many numbers for each matrix.
  int* numbers(std::size_t extra_output, std::int64_t each = 1) const;

  Device& device;
  const RoutineCall& call;
  std::int64_t count;  // of the matrices, which is the first argument
  Workspace workspace;
  std::unique_ptr<Solver> solver;
};

}  // namespace shoal
