#pragma once

#include "core/os/shared_library.hpp"

#include <shoal/dtype.hpp>

#include <cublas_v2.h>

#include <memory>

namespace shoal {

class Device;

// cuBLAS on one device's stream, as a Device::attachment. Loading it takes most of a second.
class Cublas {
 public:
  explicit Cublas(const Device& device);

  // Calls the function of this name with the handle and the arguments. Throws if it fails.
  template <class Function, class... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    check(library_.find<Function>(name.c_str())(handle_.get(), arguments...), name);
  }

 private:
  static void check(cublasStatus_t status, const std::string& function);

  SharedLibrary library_;
  std::shared_ptr<cublasContext> handle_;
};

// Of a float or a complex dtype.
cudaDataType cuda_type(DType dtype);

}  // namespace shoal
