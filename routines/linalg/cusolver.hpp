#pragma once

#include "core/os/shared_library.hpp"

#include <cusolverDn.h>

#include <memory>

namespace shoal {

class Device;

// cuSOLVER on one device's stream, as a Device::attachment.
class Cusolver {
 public:
  explicit Cusolver(const Device& device);

  // Calls the function of this name with the handle and the arguments. Throws if it fails.
  template <class Function, class... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    check(library_.find<Function>(name.c_str())(handle_.get(), arguments...), name);
  }

  // The defaults, for the functions that ask for them.
  cusolverDnParams_t parameters() const { return parameters_.get(); }
  gesvdjInfo_t jacobi_parameters() const { return jacobi_parameters_.get(); }

 private:
  static void check(cusolverStatus_t status, const std::string& function);
  template <class Object>
  std::shared_ptr<Object> make(const char* create, const char* destroy) const;

  SharedLibrary library_;
  std::shared_ptr<cusolverDnContext> handle_;
  std::shared_ptr<cusolverDnParams> parameters_;
  std::shared_ptr<gesvdjInfo> jacobi_parameters_;
};

}  // namespace shoal
