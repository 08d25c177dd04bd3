#pragma once

#include "python/native/package.hpp"

#include <shoal/dtype.hpp>

#include <dlpack/dlpack.h>

#include <nanobind/ndarray.h>

#include <optional>

namespace shoal::python {

// An object with the buffer protocol or DLPack's, such as an array of NumPy, CuPy or PyTorch.
class ImportedTensor {
 public:
  // A bfloat16 array of NumPy comes as uint16, with `read_as` to say so.
  ImportedTensor(nb::handle object, bool is_written, std::optional<DType> read_as)
      : array_(is_written ? nb::ndarray<nb::ro>(nb::cast<nb::ndarray<>>(object, false))
                          : nb::cast<nb::ndarray<nb::ro>>(object, false)),
        is_bfloat16_(read_as == DType::bfloat16) {}

  DLTensor tensor() const {
    const auto [code, bits, lanes] = array_.dtype();
    return {const_cast<void*>(array_.data()),
            {static_cast<DLDeviceType>(array_.device_type()), array_.device_id()},
            static_cast<int>(array_.ndim()),
            {is_bfloat16_ ? std::uint8_t{kDLBfloat} : code, bits, lanes},
            const_cast<std::int64_t*>(array_.shape_ptr()),
            const_cast<std::int64_t*>(array_.stride_ptr()),
            0};
  }

 private:
  nb::ndarray<nb::ro> array_;
  bool is_bfloat16_;
};

}  // namespace shoal::python
