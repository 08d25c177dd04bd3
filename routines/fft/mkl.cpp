// Transforms on a CPU. MKL loads on first use.
#include "core/base/recent.hpp"
#include "core/os/shared_library.hpp"
#include "device/device.hpp"
#include "routines/base/blas.hpp"
#include "routines/fft/fft.hpp"

#include <mkl_dfti.h>
#include <mkl_service.h>

namespace shoal {
namespace {

const SharedLibrary& mkl() {
  static const auto library = [] {
    // MKL makes its own BLAS and LAPACK global, and an OpenBLAS that loaded later would call those.
    try {
      openblas();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a call that needs it will say so
    }
    const SharedLibrary loaded("libmkl_rt.so.3");
    // A worker is one core.
    loaded.find<int(int)>("MKL_Set_Threading_Layer")(MKL_THREADING_SEQUENTIAL);
    return loaded;
  }();
  return library;
}

#define SHOAL_MKL(function) mkl().find<decltype(function)>(#function)

void check(MKL_LONG status) {
  if (status == DFTI_NO_ERROR) return;
  fail(status == DFTI_MEMORY_ERROR ? Errc::out_of_memory : Errc::task_failed, "MKL's FFT failed: {}",
       SHOAL_MKL(DftiErrorMessage)(status));
}

using MklPlan = std::shared_ptr<DFTI_DESCRIPTOR>;

MklPlan make_plan(const FftShape& shape) {
  DFTI_DESCRIPTOR_HANDLE handle = nullptr;
  auto* create =
      shape.dtype == DType::complex64 ? SHOAL_MKL(DftiCreateDescriptor_s_1d) : SHOAL_MKL(DftiCreateDescriptor_d_1d);
  check(create(&handle, shape.has_real_side() ? DFTI_REAL : DFTI_COMPLEX, shape.length));
  MklPlan plan(handle, [free = SHOAL_MKL(DftiFreeDescriptor)](auto* made) { free(&made); });
  auto* set = SHOAL_MKL(DftiSetValue);
  check(set(handle, DFTI_PLACEMENT, DFTI_NOT_INPLACE));
  if (shape.has_real_side()) check(set(handle, DFTI_CONJUGATE_EVEN_STORAGE, DFTI_COMPLEX_COMPLEX));
  check(set(handle, DFTI_NUMBER_OF_TRANSFORMS, static_cast<MKL_LONG>(shape.lines)));
  check(set(handle, DFTI_INPUT_DISTANCE, static_cast<MKL_LONG>(shape.input_length())));
  check(set(handle, DFTI_OUTPUT_DISTANCE, static_cast<MKL_LONG>(shape.output_length())));
  check(SHOAL_MKL(DftiCommitDescriptor)(handle));
  return plan;
}

struct MklPlans : Recent<FftShape, MklPlan> {
  explicit MklPlans(const Device& /*device*/) {}
};

}  // namespace

void fft_on_cpu(Device& device, const Fft& fft) {
  auto& plans = device.attachment<MklPlans>();
  if (plans.find(fft.shape) == nullptr) plans.add(fft.shape, make_plan(fft.shape));
  const bool is_forward = fft.shape.kind == FftKind::forward || fft.shape.kind == FftKind::from_real;
  auto* compute = is_forward ? SHOAL_MKL(DftiComputeForward) : SHOAL_MKL(DftiComputeBackward);
  check(compute(plans.find(fft.shape)->get(), fft.input, fft.output));
}

}  // namespace shoal
