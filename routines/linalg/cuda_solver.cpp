// The solver of a GPU. Stacks of small matrices go to the batched functions of cuBLAS and cuSOLVER.
#include "device/device.hpp"
#include "routines/base/blas.hpp"
#include "routines/base/cublas.hpp"
#include "routines/linalg/cusolver.hpp"
#include "routines/linalg/many_sides.hpp"
#include "routines/linalg/moves.hpp"
#include "routines/linalg/solver.hpp"

#include <shoal/dtype_info.hpp>

#include <algorithm>

namespace shoal {
namespace {

// The longest sides at which a batch is faster than one call for each matrix. The last is also cuSOLVER's limit.
constexpr std::int64_t max_batched_side = 512;
constexpr std::int64_t max_jacobi_side = 32;
// From so many right sides on, halving a triangle is faster than cuBLAS.
constexpr std::int64_t many_sides = 2048;
// The iterations take much workspace for each matrix, so they get so many elements at a time.
constexpr std::int64_t iterated_elements = 1 << 19;

// The functions for the four dtypes differ only in the type of the elements, so those for double stand for all.
#define SHOAL_CUBLAS(name, ...) cublas().call<decltype(cublasD##name)>(named("cublas", a, #name), __VA_ARGS__)
#define SHOAL_CUSOLVER(name, ...) \
  cusolver().call<decltype(cusolverDnD##name)>(named("cusolverDn", a, #name), __VA_ARGS__)
#define SHOAL_ANY_TYPE(name, ...) \
  cusolver().call<decltype(cusolverDnX##name)>("cusolverDnX" #name, cusolver().parameters(), __VA_ARGS__)

std::string named(std::string_view library, const Matrices& a, std::string name) {
  if (is_complex(a.dtype) && name.starts_with("orgqr")) name.replace(0, 2, "un");
  return fmt::format("{}{:c}{}", library, std::toupper(blas_letter(a.dtype)), name);
}

// One matrix of a stack, or the first of some, with its lengths as the libraries take them.
struct Matrix {
  Matrix(const Matrices& stack, std::int64_t index = 0)
      : data(reinterpret_cast<double*>(stack.at(index))),
        rows(blas_length(stack.rows)),
        columns(blas_length(stack.columns)),
        pitch(blas_length(stack.pitch)) {}

  double* data;
  int rows, columns, pitch;
};

bool is_batch(const Matrices& a, std::int64_t longest_side = max_batched_side) {
  return a.count > 1 && std::max(a.rows, a.columns) <= longest_side;
}

cusolverEigMode_t mode(bool wants_vectors) {
  return wants_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

class CudaSolver final : public Solver {
 public:
  CudaSolver(Device& device, Workspace& workspace) : device_(device), workspace_(workspace) {}

  void cholesky(Matrices a, int* info) override {
    constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
    const auto [data, n, columns, pitch] = Matrix(a);
    if (is_batch(a)) return SHOAL_CUSOLVER(potrfBatched, lower, n, addresses(a), pitch, info, blas_length(a.count));
    int size = 0;
    SHOAL_CUSOLVER(potrf_bufferSize, lower, n, data, pitch, &size);
    auto* work = room(a, size);
    for (std::int64_t i = 0; i < a.count; ++i)
      SHOAL_CUSOLVER(potrf, lower, n, Matrix(a, i).data, pitch, work, size, info + i);
  }

  void lu(Matrices a, int* pivots, int* info) override {
    const auto [data, m, n, pitch] = Matrix(a);
    if (is_batch(a) && m == n)
      return SHOAL_CUBLAS(getrfBatched, n, addresses(a), pitch, pivots, info, blas_length(a.count));
    int size = 0;
    SHOAL_CUSOLVER(getrf_bufferSize, m, n, data, pitch, &size);
    auto* work = room(a, size);
    for (std::int64_t i = 0; i < a.count; ++i)
      SHOAL_CUSOLVER(getrf, m, n, Matrix(a, i).data, pitch, work, pivots + i * n, info + i);
  }

  void solve(Matrices a, Matrices b, TriangleUse use) override {
    if (a.count == 1 && !is_complex(a.dtype) && use.lower && !use.unit_diagonal &&
        (use.adjoint_on_right ? b.rows : b.columns) >= many_sides) {
      return solve_by_halves(a, b, use.adjoint_on_right);
    }
    const auto side = use.adjoint_on_right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT;
    const auto fill = use.lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    const auto operation = use.adjoint_on_right ? CUBLAS_OP_C : CUBLAS_OP_N;
    const auto diagonal = use.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    const BlasScalar one(1, a.dtype);
    if (is_batch(a)) {
      return SHOAL_CUBLAS(trsmBatched_64, side, fill, operation, diagonal, b.rows, b.columns, one.address(),
                          addresses(a), a.pitch, addresses(b), b.pitch, a.count);
    }
    for (std::int64_t i = 0; i < a.count; ++i) {
      SHOAL_CUBLAS(trsm_v2_64, side, fill, operation, diagonal, b.rows, b.columns, one.address(), Matrix(a, i).data,
                   a.pitch, Matrix(b, i).data, b.pitch);
    }
  }

  void subtract_product(Matrices c, Matrices a, Matrices b, bool b_adjoint) override {
    SHOAL_CUBLAS(gemmStridedBatched_64, CUBLAS_OP_N, b_adjoint ? CUBLAS_OP_C : CUBLAS_OP_N, c.rows, c.columns,
                 a.columns, BlasScalar(-1, a.dtype).address(), Matrix(a).data, a.pitch, a.stride, Matrix(b).data,
                 b.pitch, b.stride, BlasScalar(1, a.dtype).address(), Matrix(c).data, c.pitch, c.stride, c.count);
  }

  void qr(Matrices a, Matrices scales) override {
    const auto [data, m, n, pitch] = Matrix(a);
    int size = 0;
    if (is_batch(a))
      return SHOAL_CUBLAS(geqrfBatched, m, n, addresses(a), pitch, addresses(scales), &size, blas_length(a.count));
    SHOAL_CUSOLVER(geqrf_bufferSize, m, n, data, pitch, &size);
    Workspace own(device_, workspace_.left());
    auto* info = own.take<int>(1);
    auto* work = reinterpret_cast<double*>(own.take(size * item_bytes(a.dtype)));
    for (std::int64_t i = 0; i < a.count; ++i)
      SHOAL_CUSOLVER(geqrf, m, n, Matrix(a, i).data, pitch, Matrix(scales, i).data, work, size, info);
  }

  void form_q(Matrices a, Matrices scales) override {
    if (is_batch(a)) {
      const auto reflectors = stack_like(a, a.rows, scales.rows);
      copy_columns(device_, reflectors, a);
      return multiply_reflectors(device_, a, reflectors, scales);
    }
    const auto [data, m, n, pitch] = Matrix(a);
    const auto count = Matrix(scales).rows;
    int size = 0;
    SHOAL_CUSOLVER(orgqr_bufferSize, m, n, count, data, pitch, Matrix(scales).data, &size);
    auto* info = workspace_.take<int>(1);
    auto* work = room(a, size);
    for (std::int64_t i = 0; i < a.count; ++i)
      SHOAL_CUSOLVER(orgqr, m, n, count, Matrix(a, i).data, pitch, Matrix(scales, i).data, work, size, info);
  }

  // Two of the methods give V, and may use the room for vectors that are not wanted.
  void svd(Matrices a, Matrices values, Matrices u, Matrices vh, int* info) override {
    const auto job = mode(!u.empty());
    if (u.empty()) u = stack_like(a, a.rows, a.rows);
    const auto v = stack_like(a, a.columns, a.columns);
    if (a.rows <= max_jacobi_side) {
      svd_by_jacobi(job, a, values, u, v, info);
      if (!vh.empty()) conjugate_transpose(device_, vh, v);
      return;
    }
    for (std::int64_t i = 0; i < a.count; ++i) {
      if (!svd_by_polar_form(job, a.only(i), values.only(i), u.only(i), v.only(i), info + i)) {
        svd_by_qr_iteration(a.only(i), values.only(i), u.only(i), vh.only(i), info + i);
      } else if (!vh.empty()) {
        conjugate_transpose(device_, vh.only(i), v.only(i));
      }
    }
  }

  void eigh(Matrices a, Matrices values, bool wants_vectors, int* info) override {
    constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
    const auto [job, type, real] = std::tuple(mode(wants_vectors), cuda_type(a.dtype), cuda_type(values.dtype));
    in_slices(a, is_batch(a), [&](std::int64_t i, int count) {
      Buffers work(device_, workspace_);
      is_batch(a) ? SHOAL_ANY_TYPE(syevBatched_bufferSize, job, lower, a.rows, type, a.at(i), a.pitch, real,
                                   values.at(i), type, &work.device_bytes, &work.host_bytes, count)
                  : SHOAL_ANY_TYPE(syevd_bufferSize, job, lower, a.rows, type, a.at(i), a.pitch, real, values.at(i),
                                   type, &work.device_bytes, &work.host_bytes);
      is_batch(a)
          ? SHOAL_ANY_TYPE(syevBatched, job, lower, a.rows, type, a.at(i), a.pitch, real, values.at(i), type,
                           work.on_device(), work.device_bytes, work.on_host(), work.host_bytes, info + i, count)
          : SHOAL_ANY_TYPE(syevd, job, lower, a.rows, type, a.at(i), a.pitch, real, values.at(i), type,
                           work.on_device(), work.device_bytes, work.on_host(), work.host_bytes, info + i);
    });
  }

  void eig(Matrices a, Matrices values, Matrices vectors, int* info) override {
    const auto [job, type, n] = std::tuple(mode(!vectors.empty()), cuda_type(a.dtype), a.rows);
    in_slices(a, false, [&](std::int64_t i, int /*count*/) {
      Buffers work(device_, workspace_);
      auto* right = vectors.empty() ? nullptr : vectors.at(i);
      SHOAL_ANY_TYPE(geev_bufferSize, mode(false), job, n, type, a.at(i), a.pitch, type, values.at(i), type, nullptr, n,
                     type, right, n, type, &work.device_bytes, &work.host_bytes);
      SHOAL_ANY_TYPE(geev, mode(false), job, n, type, a.at(i), a.pitch, type, values.at(i), type, nullptr, n, type,
                     right, n, type, work.on_device(), work.device_bytes, work.on_host(), work.host_bytes, info + i);
    });
  }

 private:
  // For a function that works on the host too.
  class Buffers {
   public:
    Buffers(Device& device, const Workspace& around) : device_(device), own_(device, around.left()) {}
    Buffers(const Buffers&) = delete;
    Buffers& operator=(const Buffers&) = delete;
    // The stream may still copy from the host's buffer.
    ~Buffers() {
      if (host_bytes > 0) cudaStreamSynchronize(static_cast<cudaStream_t>(device_.stream()));
    }

    void* on_device() { return own_.take(static_cast<std::int64_t>(device_bytes)); }
    void* on_host() { return (host_ = allocate_host(static_cast<std::int64_t>(host_bytes))).get(); }

    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;

   private:
    Device& device_;
    Workspace own_;
    HostMemory host_;
  };

  void svd_by_jacobi(cusolverEigMode_t job, Matrices a, Matrices values, Matrices u, Matrices v, int* info) {
    auto* parameters = cusolver().jacobi_parameters();
    in_slices(a, true, [&](std::int64_t i, int count) {
      const auto [data, m, n, pitch] = Matrix(a, i);
      auto [s, left, right] = std::tuple(Matrix(values, i).data, Matrix(u, i).data, Matrix(v, i).data);
      int size = 0;
      SHOAL_CUSOLVER(gesvdjBatched_bufferSize, job, m, n, data, pitch, s, left, m, right, n, &size, parameters, count);
      Workspace own(device_, workspace_.left());
      auto* work = reinterpret_cast<double*>(own.take(size * item_bytes(a.dtype)));
      SHOAL_CUSOLVER(gesvdjBatched, job, m, n, data, pitch, s, left, m, right, n, work, size, info + i, parameters,
                     count);
    });
  }

  // Several times faster than the QR iteration, and as accurate unless the matrix is as good as singular. Returns
  // whether it is not, and leaves it as it was.
  bool svd_by_polar_form(cusolverEigMode_t job, Matrices a, Matrices values, Matrices u, Matrices v, int* info) {
    const auto [type, real] = std::pair(cuda_type(a.dtype), cuda_type(values.dtype));
    Workspace own(device_, workspace_.left());
    auto* copy = own.take(a.size_bytes());
    device_.copy(copy, a.data, a.size_bytes());
    Buffers work(device_, own);
    double perturbation = 0;
    SHOAL_ANY_TYPE(gesvdp_bufferSize, job, 0, a.rows, a.columns, type, copy, a.pitch, real, values.data, type, u.data,
                   u.pitch, type, v.data, v.pitch, type, &work.device_bytes, &work.host_bytes);
    SHOAL_ANY_TYPE(gesvdp, job, 0, a.rows, a.columns, type, copy, a.pitch, real, values.data, type, u.data, u.pitch,
                   type, v.data, v.pitch, type, work.on_device(), work.device_bytes, work.on_host(), work.host_bytes,
                   info, &perturbation);
    const auto value = [&](std::int64_t index) {
      const auto* at = values.rows_from(index, 1).data;
      return values.dtype == DType::float32 ? fetched<float>(at) : fetched<double>(at);
    };
    return perturbation == 0 && fetched<int>(info) == 0 && value(a.columns - 1) > value(0) * 16 * finfo(a.dtype).eps;
  }

  void svd_by_qr_iteration(Matrices a, Matrices values, Matrices u, Matrices vh, int* info) {
    const auto [type, real] = std::pair(cuda_type(a.dtype), cuda_type(values.dtype));
    const signed char job = vh.empty() ? 'N' : 'A';
    Buffers work(device_, workspace_);
    SHOAL_ANY_TYPE(gesvd_bufferSize, job, job, a.rows, a.columns, type, a.data, a.pitch, real, values.data, type,
                   u.data, u.pitch, type, vh.data, a.columns, type, &work.device_bytes, &work.host_bytes);
    SHOAL_ANY_TYPE(gesvd, job, job, a.rows, a.columns, type, a.data, a.pitch, real, values.data, type, u.data, u.pitch,
                   type, vh.data, a.columns, type, work.on_device(), work.device_bytes, work.on_host(), work.host_bytes,
                   info);
  }

  // Waits for the stream.
  template <class T>
  T fetched(const void* on_device) {
    T value{};
    device_.copy(reinterpret_cast<std::byte*>(&value), static_cast<const std::byte*>(on_device), sizeof value);
    device_.finish();
    return value;
  }

  void solve_by_halves(Matrices a, Matrices b, bool sides_are_rows) {
    if (a.rows <= max_small_triangle) return substitute_many(device_, a, b, sides_are_rows);
    const auto first = ceil_div(a.rows / 2, max_small_triangle) * max_small_triangle;
    const auto second = a.rows - first;
    const auto unknowns = [&](std::int64_t start, std::int64_t count) {
      return sides_are_rows ? b.part(0, start, b.rows, count) : b.rows_from(start, count);
    };
    const auto [known, below] = std::pair(unknowns(0, first), a.part(first, 0, second, first));
    solve_by_halves(a.part(0, 0, first, first), known, sides_are_rows);
    subtract_product(unknowns(first, second), sides_are_rows ? known : below, sides_are_rows ? below : known,
                     sides_are_rows);
    solve_by_halves(a.part(first, first, second, second), unknowns(first, second), sides_are_rows);
  }

  // The lap of the task starts once the library has loaded.
  template <class Library>
  const Library& loaded() {
    const auto& library = device_.attachment<Library>();
    device_.before_launch();
    return library;
  }
  const Cublas& cublas() { return loaded<Cublas>(); }
  const Cusolver& cusolver() { return loaded<Cusolver>(); }

  double* room(const Matrices& a, std::int64_t elements) {
    return reinterpret_cast<double*>(workspace_.take(elements * item_bytes(a.dtype)));
  }

  Matrices stack_like(const Matrices& a, std::int64_t rows, std::int64_t columns) {
    return {a.dtype, reinterpret_cast<std::byte*>(room(a, a.count * rows * columns)), a.count, rows, columns};
  }

  double** addresses(const Matrices& stack) {
    auto* list = workspace_.take<void*>(stack.count);
    list_addresses(device_, stack, list);
    return reinterpret_cast<double**>(list);
  }

  static void in_slices(const Matrices& a, bool is_batched, const auto& visit) {
    const auto most = is_batched ? std::clamp<std::int64_t>(iterated_elements / a.stride, 1, 1 << 15) : 1;
    for (std::int64_t first = 0; first < a.count; first += most)
      visit(first, blas_length(std::min(most, a.count - first)));
  }

  Device& device_;
  Workspace& workspace_;
};

}  // namespace

std::unique_ptr<Solver> cuda_solver(Device& device, Workspace& workspace) {
  return std::make_unique<CudaSolver>(device, workspace);
}

}  // namespace shoal
