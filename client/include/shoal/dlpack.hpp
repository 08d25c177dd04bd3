// DLPack in and out. These take the DLTensor of any version of dlpack.h, so shoal's headers need none.
#pragma once

#include <shoal/array.hpp>

namespace shoal {
namespace detail {

template <class T>
concept DLPackTensor = requires(const T& tensor) {
  tensor.device.device_type;
  tensor.dtype.lanes;
  tensor.byte_offset;
};

// A tensor's description, copied.
struct Tensor {
  template <DLPackTensor T>
  explicit Tensor(const T& tensor)
      : data(tensor.data),
        byte_offset(tensor.byte_offset),
        device_type(tensor.device.device_type),
        device_id(tensor.device.device_id),
        code(tensor.dtype.code),
        bits(tensor.dtype.bits),
        lanes(tensor.dtype.lanes),
        rank(tensor.ndim) {
    if (rank < 0 || rank > 64 || tensor.shape == nullptr) return;
    shape.assign(tensor.shape, tensor.shape + rank);
    if (tensor.strides != nullptr) strides.assign(tensor.strides, tensor.strides + rank);
  }

  void* data;
  std::uint64_t byte_offset;
  int device_type, device_id, code, bits, lanes, rank;
  std::vector<std::int64_t> shape{};
  std::vector<std::int64_t> strides{};
};

Array from_tensor(const Tensor& tensor, const ArrayOptions& options);

}  // namespace detail

/// An array of a tensor in host or CUDA memory, with any strides. It is copied, so the caller's buffer is free once
/// this returns. A GPU's tensor is copied on that GPU, after all the work that this process has started there, and goes
/// from there straight to the workers.
template <detail::DLPackTensor DLTensor>
Array from_array(const DLTensor& tensor, const ArrayOptions& options = {}) {
  return detail::from_tensor(detail::Tensor(tensor), options);
}

}  // namespace shoal
