// The solver of a CPU, through OpenBLAS and the LAPACKE that it holds.
#include "routines/base/blas.hpp"
#include "routines/linalg/solver.hpp"

namespace shoal {
namespace {

constexpr int column_major = 102;
constexpr int out_of_memory = -1010;

// So many numbers for each matrix of a stack.
struct Numbers {
  int* first;
  std::int64_t each;
};

// What a function is passed for one matrix of a stack.
int argument_for(std::int64_t /*matrix*/, std::int64_t length) { return blas_length(length); }
char argument_for(std::int64_t /*matrix*/, char letter) { return letter; }
const void* argument_for(std::int64_t /*matrix*/, const BlasScalar& scalar) { return scalar.address(); }
void* argument_for(std::int64_t matrix, const Matrices& stack) { return stack.empty() ? nullptr : stack.at(matrix); }
int* argument_for(std::int64_t matrix, Numbers numbers) { return numbers.first + matrix * numbers.each; }

// Calls the function for each matrix of `stack`.
template <class... Arguments>
void lapack(std::string_view name, const Matrices& stack, int* info, const Arguments&... arguments) {
  const auto symbol = fmt::format("LAPACKE_{}{}", blas_letter(stack.dtype), name);
  auto* function = openblas().find<int(int, decltype(argument_for(0, arguments))...)>(symbol.c_str());
  for (std::int64_t matrix = 0; matrix < stack.count; ++matrix) {
    const auto status = function(column_major, argument_for(matrix, arguments)...);
    if (status < 0)
      fail(status == out_of_memory ? Errc::out_of_memory : Errc::task_failed, "{} failed with {}", symbol, status);
    if (info != nullptr) info[matrix] = status;
  }
}

// The same for BLAS, which takes everything by its address.
template <class... Arguments>
void blas(std::string_view name, const Matrices& stack, const Arguments&... arguments) {
  const auto address = []<class T>(const T& value) -> const void* {
    if constexpr (std::is_pointer_v<T>) {
      return value;
    } else {
      return &value;
    }
  };
  const auto symbol = fmt::format("{}{}_", blas_letter(stack.dtype), name);
  auto* function = openblas().find<void(decltype(address(arguments))...)>(symbol.c_str());
  for (std::int64_t matrix = 0; matrix < stack.count; ++matrix) function(address(argument_for(matrix, arguments))...);
}

class Lapack final : public Solver {
 public:
  // NaN goes through, as it does in LAPACK itself.
  Lapack() { openblas().find<void(int)>("LAPACKE_set_nancheck")(0); }

  void cholesky(Matrices a, int* info) override { lapack("potrf", a, info, 'L', a.rows, a, a.pitch); }

  void lu(Matrices a, int* pivots, int* info) override {
    lapack("getrf", a, info, a.rows, a.columns, a, a.pitch, Numbers{pivots, a.columns});
  }

  void solve(Matrices triangle, Matrices b, TriangleUse use) override {
    blas("trsm", b, use.adjoint_on_right ? 'R' : 'L', use.lower ? 'L' : 'U', use.adjoint_on_right ? 'C' : 'N',
         use.unit_diagonal ? 'U' : 'N', b.rows, b.columns, BlasScalar(1, b.dtype), triangle, triangle.pitch, b,
         b.pitch);
  }

  void subtract_product(Matrices c, Matrices a, Matrices b, bool b_adjoint) override {
    blas("gemm", c, 'N', b_adjoint ? 'C' : 'N', c.rows, c.columns, a.columns, BlasScalar(-1, c.dtype), a, a.pitch, b,
         b.pitch, BlasScalar(1, c.dtype), c, c.pitch);
  }

  void qr(Matrices a, Matrices scales) override { lapack("geqrf", a, nullptr, a.rows, a.columns, a, a.pitch, scales); }

  void form_q(Matrices q, Matrices scales) override {
    lapack(is_complex(q.dtype) ? "ungqr" : "orgqr", q, nullptr, q.rows, q.columns, scales.rows, q, q.pitch, scales);
  }

  void svd(Matrices a, Matrices values, Matrices u, Matrices vh, int* info) override {
    lapack("gesdd", a, info, u.empty() ? 'N' : 'A', a.rows, a.columns, a, a.pitch, values, u, a.rows, vh, a.columns);
  }

  void eigh(Matrices a, Matrices values, bool wants_vectors, int* info) override {
    lapack(is_complex(a.dtype) ? "heevd" : "syevd", a, info, wants_vectors ? 'V' : 'N', 'L', a.rows, a, a.pitch,
           values);
  }

  void eig(Matrices a, Matrices values, Matrices vectors, int* info) override {
    const auto run = [&](const auto&... parts) {
      lapack("geev", a, info, 'N', vectors.empty() ? 'N' : 'V', a.rows, a, a.pitch, parts..., Matrices(), a.rows,
             vectors, a.rows);
    };
    is_complex(a.dtype) ? run(values) : run(values, values.rows_from(a.rows, a.rows));
  }
};

}  // namespace

std::unique_ptr<Solver> lapack_solver() { return std::make_unique<Lapack>(); }

}  // namespace shoal
