// Transforms on a GPU. cuFFT loads on first use.
#include "core/base/recent.hpp"
#include "core/os/shared_library.hpp"
#include "device/cuda/check.hpp"
#include "device/device.hpp"
#include "routines/base/cublas.hpp"
#include "routines/base/workspace.hpp"
#include "routines/fft/fft.hpp"

#include <cufftXt.h>

namespace shoal {
namespace {

const SharedLibrary& cufft() {
  static const SharedLibrary library(fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR));
  return library;
}

void check(cufftResult status, const char* function) {
  if (status == CUFFT_SUCCESS) return;
  fail(status == CUFFT_ALLOC_FAILED ? Errc::out_of_memory : Errc::task_failed, "{} failed with status {}", function,
       static_cast<int>(status));
}

#define SHOAL_CUFFT(function, ...) check(cufft().find<decltype(function)>(#function)(__VA_ARGS__), #function)

class CufftPlan {
 public:
  CufftPlan() { SHOAL_CUFFT(cufftCreate, &handle_); }
  CufftPlan(const CufftPlan&) = delete;
  CufftPlan& operator=(const CufftPlan&) = delete;
  ~CufftPlan() { cufft().find<decltype(cufftDestroy)>("cufftDestroy")(handle_); }

  void prepare(const FftShape& shape, cudaStream_t stream) {
    long long length = shape.length;
    SHOAL_CUFFT(cufftSetAutoAllocation, handle_, 0);
    SHOAL_CUFFT(cufftXtMakePlanMany, handle_, 1, &length, nullptr, 1, shape.input_length(),
                cuda_type(shape.input_dtype()), nullptr, 1, shape.output_length(), cuda_type(shape.output_dtype()),
                shape.lines, &work_bytes_, cuda_type(shape.dtype));
    SHOAL_CUFFT(cufftSetStream, handle_, stream);
  }

  void run(Workspace& workspace, void* input, void* output, int direction) const {
    if (work_bytes_ > 0) SHOAL_CUFFT(cufftSetWorkArea, handle_, workspace.take(static_cast<std::int64_t>(work_bytes_)));
    SHOAL_CUFFT(cufftXtExec, handle_, input, output, direction);
  }

 private:
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
};

struct CufftPlans : Recent<FftShape, std::shared_ptr<CufftPlan>> {
  explicit CufftPlans(const Device& /*device*/) {}
};

// A copy for cuFFT to overwrite, without the imaginary parts that it requires to be zero.
std::byte* half_spectrum(Device& device, Workspace& workspace, const Fft& fft) {
  const auto& shape = fft.shape;
  const auto item = item_bytes(shape.dtype);
  const auto line_bytes = shape.frequencies() * item;
  auto* copy = workspace.take(shape.lines * line_bytes);
  device.copy(copy, fft.input, shape.lines * line_bytes);
  for (const auto frequency : {std::int64_t{0}, shape.length % 2 == 0 ? shape.length / 2 : 0}) {
    cuda::check(cudaMemset2DAsync(copy + frequency * item + item / 2, line_bytes, 0, item / 2, shape.lines,
                                  static_cast<cudaStream_t>(device.stream())),
                "clear memory");
  }
  return copy;
}

}  // namespace

void fft_on_gpu(Device& device, const Fft& fft) {
  auto& plans = device.attachment<CufftPlans>();
  if (plans.find(fft.shape) == nullptr) {
    // The plan that this one pushes out may still be at work.
    device.finish();
    const auto plan = std::make_shared<CufftPlan>();
    plan->prepare(fft.shape, static_cast<cudaStream_t>(device.stream()));
    plans.add(fft.shape, plan);
  }
  device.before_launch();
  Workspace workspace(device, fft.scratch);
  const auto kind = fft.shape.kind;
  (*plans.find(fft.shape))
      ->run(workspace, kind == FftKind::to_real ? half_spectrum(device, workspace, fft) : fft.input, fft.output,
            kind == FftKind::forward || kind == FftKind::from_real ? CUFFT_FORWARD : CUFFT_INVERSE);
}

}  // namespace shoal
