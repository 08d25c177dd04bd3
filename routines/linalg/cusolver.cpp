#include "routines/linalg/cusolver.hpp"

#include "device/device.hpp"

namespace shoal {

template <class Object>
std::shared_ptr<Object> Cusolver::make(const char* create, const char* destroy) const {
  Object* object = nullptr;
  check(library_.find<cusolverStatus_t(Object**)>(create)(&object), create);
  return {object, library_.find<cusolverStatus_t(Object*)>(destroy)};
}

Cusolver::Cusolver(const Device& device)
    : library_(fmt::format("libcusolver.so.{}", CUSOLVER_VER_MAJOR)),
      handle_(make<cusolverDnContext>("cusolverDnCreate", "cusolverDnDestroy")),
      parameters_(make<cusolverDnParams>("cusolverDnCreateParams", "cusolverDnDestroyParams")),
      jacobi_parameters_(make<gesvdjInfo>("cusolverDnCreateGesvdjInfo", "cusolverDnDestroyGesvdjInfo")) {
  call<decltype(cusolverDnSetStream)>("cusolverDnSetStream", static_cast<cudaStream_t>(device.stream()));
}

void Cusolver::check(cusolverStatus_t status, const std::string& function) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  fail(status == CUSOLVER_STATUS_ALLOC_FAILED ? Errc::out_of_memory : Errc::task_failed, "{} failed with status {}",
       function, static_cast<int>(status));
}

}  // namespace shoal
