#include "routines/base/cublas.hpp"

#include "device/device.hpp"

namespace shoal {

Cublas::Cublas(const Device& device) : library_(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR)) {
  cublasHandle_t handle = nullptr;
  check(library_.find<decltype(cublasCreate_v2)>("cublasCreate_v2")(&handle), "cublasCreate");
  handle_.reset(handle, library_.find<decltype(cublasDestroy_v2)>("cublasDestroy_v2"));
  call<decltype(cublasSetStream_v2)>("cublasSetStream_v2", static_cast<cudaStream_t>(device.stream()));
}

void Cublas::check(cublasStatus_t status, const std::string& function) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? Errc::out_of_memory : Errc::task_failed, "{} failed with status {}",
       function, static_cast<int>(status));
}

cudaDataType cuda_type(DType dtype) {
  if (is_half(dtype)) return dtype == DType::float16 ? CUDA_R_16F : CUDA_R_16BF;
  if (is_complex(dtype)) return dtype == DType::complex64 ? CUDA_C_32F : CUDA_C_64F;
  return dtype == DType::float32 ? CUDA_R_32F : CUDA_R_64F;
}

}  // namespace shoal
