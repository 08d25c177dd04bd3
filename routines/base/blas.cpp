#include "routines/base/blas.hpp"

#include "core/base/bits.hpp"
#include "core/base/fail.hpp"
#include "core/ir/dtype_table.hpp"
#include "core/ir/scalar_value.hpp"

#include <sched.h>

#include <limits>
#include <memory>

namespace shoal {
namespace {

// As it loads, OpenBLAS starts a thread with a large buffer for each core that its loader may run on. It knows nothing
// of a container's quota, and ends the process if it cannot have them.
SharedLibrary load_on_one_core(const std::string& name) {
  cpu_set_t allowed;
  const auto core = sched_getcpu();
  if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return SharedLibrary(name);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  const auto restore = [](const cpu_set_t* cores) { sched_setaffinity(0, sizeof *cores, cores); };
  const std::unique_ptr<const cpu_set_t, decltype(restore)> afterwards(&allowed);
  sched_setaffinity(0, sizeof one, &one);
  return SharedLibrary(name);
}

}  // namespace

const SharedLibrary& openblas() {
  static const auto library = [] {
    auto loaded = load_on_one_core("libopenblas.so.0");
    // A worker is one core, and the number of threads would change the order of the sums.
    loaded.find<void(int)>("openblas_set_num_threads")(1);
    return loaded;
  }();
  return library;
}

bool has_blas(DType dtype) { return is_inexact(dtype) && !is_half(dtype); }

char blas_letter(DType dtype) {
  if (is_complex(dtype)) return dtype == DType::complex64 ? 'c' : 'z';
  return dtype == DType::float32 ? 's' : 'd';
}

int blas_length(std::int64_t length) {
  if (length > std::numeric_limits<int>::max())
    fail(Errc::invalid_argument, "a chunk of a matrix is 2^31 or more long; use smaller chunks");
  return static_cast<int>(length);
}

BlasScalar::BlasScalar(double value, DType dtype) : bytes_{from_bits<double>(scalar_bits(value, dtype))} {}

}  // namespace shoal
