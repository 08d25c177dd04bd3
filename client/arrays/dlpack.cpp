#include "client/arrays/client_device.hpp"
#include "client/arrays/computation.hpp"
#include "client/arrays/tensor_gpu.hpp"
#include "client/calling.hpp"
#include "comm/background.hpp"
#include "core/os/fork.hpp"
#include "device/cuda/pointer_gpu.hpp"

#include <dlpack/dlpack.h>

namespace shoal {
namespace {

DLDataTypeCode code_of(const DTypeInfo& row) {
  switch (row.kind) {
    case DTypeKind::boolean:
      return kDLBool;
    case DTypeKind::unsigned_integer:
      return kDLUInt;
    case DTypeKind::signed_integer:
      return kDLInt;
    case DTypeKind::floating:
      return row.dtype == DType::bfloat16 ? kDLBfloat : kDLFloat;
    case DTypeKind::complex:
      return kDLComplex;
  }
  __builtin_unreachable();
}

// A tensor that has been checked.
struct Strided {
  explicit Strided(const detail::Tensor& tensor)
      : data(static_cast<std::byte*>(tensor.data) + tensor.byte_offset),
        dtype(dtype_of_tensor(tensor)),
        shape(checked_dims(tensor.shape)),
        strides(tensor.strides.empty() ? row_major_strides(shape) : Dims(tensor.strides.begin(), tensor.strides.end())),
        gpu(gpu_of_tensor(tensor, cuda::gpu_of_pointer)) {
    if (std::ssize(shape) != tensor.rank)
      fail(Errc::invalid_argument, "a tensor of {} axes has no valid shape", tensor.rank);
    // A GPU loads both parts of a complex number at once.
    const auto alignment = itemsize(gpu ? dtype : info(dtype).real);
    if (product(shape) > 0 && (tensor.data == nullptr || reinterpret_cast<std::uintptr_t>(data) % alignment != 0)) {
      fail(Errc::invalid_argument, "a tensor's data is null, or not aligned for {}", to_string(dtype));
    }
  }

  static DType dtype_of_tensor(const detail::Tensor& tensor) {
    for (const auto& row : dtype_table) {
      if (tensor.code == code_of(row) && tensor.bits == 8 * row.size_bytes && tensor.lanes == 1) return row.dtype;
    }
    fail(Errc::invalid_argument, "DLPack's dtype of code {}, {} bits and {} lanes is not supported", tensor.code,
         tensor.bits, tensor.lanes);
  }

  // Copies between each chunk's box here, and `packed`, which has the chunks one after another.
  void copy(ClientDevice& device, const Grid& grid, std::byte* packed, bool into_tensor) const {
    std::vector<Piece> pieces;
    std::int64_t offset = 0;
    for (std::int64_t chunk = 0, count = chunk_count(grid); chunk < count; ++chunk) {
      const auto box = chunk_box(grid, chunk);
      if (product(box.shape) == 0) continue;
      auto& piece = pieces.emplace_back(Piece{
          box.shape,
          {{offset, row_major_strides(box.shape), 0, packed}, {offset_of(box.start, strides), strides, 0, data}}});
      if (into_tensor) std::swap(piece.views[0], piece.views[1]);
      offset += product(box.shape);
    }
    device.copy(dtype == DType::boolean ? DType::uint8 : dtype, std::move(pieces));
  }

  std::byte* data;
  DType dtype;
  Dims shape;
  Dims strides;
  std::optional<int> gpu;
};

// CUDA does not work in a child that was forked after its first use, and the device's thread is not there either.
std::shared_ptr<ClientDevice> device_of(std::optional<int> gpu) {
  static std::atomic<std::int64_t> opened_at_depth = -1;
  const auto depth = static_cast<std::int64_t>(fork_depth());
  if (std::int64_t first = -1; gpu && !opened_at_depth.compare_exchange_strong(first, depth) && first != depth)
    fail(Errc::unavailable, "a GPU's tensor cannot be used in a process that was forked after its parent used one");
  return ClientDevice::of(gpu);
}

// Workers write to a buffer of ours, never to the user's: a transfer can outlast a call that fails.
void fill_tensor(const Client& client, const Array& array, const detail::Tensor& tensor, const ComputeOptions& options,
                 const std::stop_token& stop) {
  const Strided target(tensor);
  if (array.shape() != Shape(target.shape) || array.dtype() != target.dtype) {
    fail(Errc::invalid_argument, "compute_into: the array is {} of shape {}, but the tensor is {} of shape {}",
         to_string(array.dtype()), to_string(array.shape()), to_string(target.dtype), to_string(target.shape));
  }
  for (std::size_t axis = 0; axis < target.shape.size(); ++axis) {
    if (target.shape[axis] > 1 && target.strides[axis] == 0 && array.size() > 0) {
      fail(Errc::invalid_argument, "compute_into: the tensor's stride along axis {} is 0", axis);
    }
  }
  const auto device = device_of(target.gpu);
  const auto reusable = std::make_shared<bool>();
  const PackedTarget packed{device->allocate(array.size() * item_bytes(target.dtype), reusable), target.gpu, reusable};
  wait_for_call<Computation>(client, stop, as_it_is, Arrays{}, Arrays{array}, options, packed);
  target.copy(*device, expression_of(array)->grid, packed.memory.get(), true);
}

}  // namespace

Array detail::from_tensor(const Tensor& tensor, const ArrayOptions& options) {
  const Strided source(tensor);
  const auto dtype = options.dtype.value_or(source.dtype);
  auto grid = make_grid(source.shape, options.chunks);
  const auto device = device_of(source.gpu);
  auto memory = device->allocate(product(source.shape) * item_bytes(source.dtype));
  source.copy(*device, grid, memory.get(), false);
  if (source.gpu) memory = {make_process_bound<HostMemory>(memory), memory.get()};
  // Any byte but 0 is true, while kernels take a bool to be 0 or 1.
  const auto stored = source.dtype == DType::boolean ? DType::uint8 : source.dtype;
  const auto values = make_expression(expr::Host{std::move(memory), source.gpu}, stored, std::move(grid));
  return array_of(cast(cast(values, source.dtype), dtype));
}

void Client::compute_into_tensor(const Array& array, const detail::Tensor& tensor,
                                 const ComputeOptions& options) const {
  fill_tensor(*this, array, tensor, options, {});
}

void Client::begin_compute_into(const detail::Handler<>& handler, const Client& client, const Array& array,
                                const detail::Tensor& tensor, const ComputeOptions& options) {
  complete_in_background(handler,
                         [=](const std::stop_token& stop) { fill_tensor(client, array, tensor, options, stop); });
}

}  // namespace shoal
