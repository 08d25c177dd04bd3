#include "client/arrays/tensor_gpu.hpp"
#include "core/os/shared_library.hpp"
#include "device/cuda/pointer_gpu.hpp"
#include "tests/support/test_cluster.hpp"
#include "tests/support/test_device.hpp"

#include <cuda.h>
#include <dlpack/dlpack.h>

#include <numeric>

namespace shoal::test {
namespace {

// Reads a transposed, reversed part of a buffer, and writes twice that to every other element of another.
void check_round_trip(DeviceKind memory, const ClusterOptions& options) {
  constexpr std::int64_t n = 300;
  const TestDevice own(memory);
  const TestCluster on(options);
  Ints values(n * n);
  std::iota(values.begin(), values.end(), 0);
  Ints shape{n - 1, n};
  Ints strides{1, -n};
  DLTensor tensor{own.upload(values),
                  {memory == DeviceKind::cuda ? kDLCUDA : kDLCPU, 0},
                  2,
                  {kDLInt, 64, 1},
                  shape.data(),
                  strides.data(),
                  (n - 1) * n * 8};
  const auto a = from_array(tensor, {.chunks = 128});
  // The caller's buffer is free at once.
  own.get().copy(static_cast<std::byte*>(tensor.data), own.poisoned(n * n * 8), n * n * 8);
  own.get().finish();

  Ints expected(2 * n * (n - 1), -1);
  auto* output = own.upload(expected);
  for (std::int64_t i = 0; i < n * (n - 1); ++i) expected[2 * i] = 2 * ((n - 1 - i % n) * n + i / n);
  strides = {2 * n, 2};
  tensor.strides = strides.data();
  tensor.data = output;
  tensor.byte_offset = 0;
  const auto kept = on.client.start_persist(a);
  on.client.compute_into(kept + a, tensor);
  CHECK((own.download<std::int64_t>(output, std::ssize(expected)) == expected));
  CHECK(on.ints(kept[{0, 0}]) == Ints{(n - 1) * n});
  CHECK(on.total(&WorkerInfo::tasks_run) > 0);
}

void check_managed_tensor_on(int gpu) {
  const auto device = open_device(DeviceKind::cuda, std::to_string(gpu));
  const SharedLibrary driver("libcuda.so.1");
  std::int64_t length = 1 << 20;
  void* data = nullptr;
  REQUIRE(driver.find<decltype(cuMemAllocManaged)>("cuMemAllocManaged")(
              reinterpret_cast<CUdeviceptr*>(&data), length * 8, CU_MEM_ATTACH_GLOBAL) == CUDA_SUCCESS);
  CHECK(cuda::gpu_of_pointer(data) == gpu);
  CHECK_FALSE(cuda::gpu_of_pointer(nullptr));

  const TestCluster on(DeviceKind::cuda, 1);
  const DLTensor tensor{data, {kDLCUDAManaged, 0}, 1, {kDLInt, 64, 1}, &length, nullptr, 0};
  on.client.compute_into(full({length}, 2), tensor);
  CHECK(on.ints(from_array(tensor).sum()) == Ints{2 * length});
  driver.find<decltype(cuMemFree)>("cuMemFree_v2")(reinterpret_cast<CUdeviceptr>(data));
}

}  // namespace

TEST_ON_BOTH_DEVICES("strided host tensors go in and out") {
  check_round_trip(DeviceKind::cpu, {.device = device, .n_workers = 2});
}

TEST_CASE("strided GPU tensors go in and out, whatever carries them", "[gpu]") {
  require_gpus(1);
  check_round_trip(DeviceKind::cuda, {.device = DeviceKind::cuda, .n_workers = 2});
  check_round_trip(DeviceKind::cuda, {.device = DeviceKind::cuda, .n_workers = 1, .enable_nvlink = false});
  check_round_trip(DeviceKind::cuda, {.device = DeviceKind::cpu, .n_workers = 1});
  check_round_trip(DeviceKind::cuda, {.device = DeviceKind::cpu, .n_workers = 1, .protocol = Protocol::tcp});
}

TEST_CASE("GPU tensors of varied size pass through without filling the GPU", "[gpu]") {
  require_gpus(1);
  const TestDevice own(DeviceKind::cuda);
  const TestCluster on(DeviceKind::cuda, 1);
  std::int64_t length = 1 << 27;
  const DLTensor tensor{own.get().allocate_slab(length * 8), {kDLCUDA, 0}, 1, {kDLInt, 64, 1}, &length, nullptr, 0};
  on.client.compute_into(full({length}, 0), tensor);
  // Together they are more than the GPU holds.
  std::int64_t rounds = 0;
  for (std::int64_t moved = 0; moved < *own.get().info().total_bytes * 3 / 2; moved += 2 * length * 8) {
    length = (1 << 27) - (++rounds * 7919 % 61 << 20);
    on.client.compute_into(from_array(tensor) + 1, tensor);
  }
  CHECK(own.download<std::int64_t>(static_cast<std::byte*>(tensor.data), 1) == Ints{rounds});
}

TEST_CASE("a managed tensor belongs to its pointer's GPU, and any other to the device that it names") {
  double value = 0;
  const auto gpu_of = [&](DLDevice device, std::optional<int> of_pointer) {
    const DLTensor tensor{&value, device, 0, {kDLFloat, 64, 1}, nullptr, nullptr, 0};
    return gpu_of_tensor(detail::Tensor(tensor), [&](const void* asked) { return asked == &value ? of_pointer : -1; });
  };
  CHECK(gpu_of({kDLCUDAManaged, 0}, 1) == 1);
  CHECK(gpu_of({kDLCUDAManaged, 2}, {}) == 2);
  CHECK(gpu_of({kDLCUDA, 2}, 1) == 2);
  CHECK_FALSE(gpu_of({kDLCUDAHost, 0}, 1));
  CHECK_FALSE(gpu_of({kDLCPU, 0}, 1));
}

TEST_CASE("a managed tensor goes in and out", "[gpu]") {
  require_gpus(1);
  check_managed_tensor_on(0);
}

TEST_CASE("a managed tensor of a second GPU is found there", "[gpu]") {
  require_gpus(2);
  check_managed_tensor_on(1);
}

TEST_CASE("any byte but 0 in a tensor of bools is true") {
  std::array<std::uint8_t, 4> bytes{0, 1, 2, 255};
  std::int64_t length = 4;
  const DLTensor tensor{bytes.data(), {kDLCPU, 0}, 1, {kDLBool, 8, 1}, &length, nullptr, 0};
  CHECK(TestCluster(DeviceKind::cpu, 1).ints(from_array(tensor).sum()) == Ints{3});
}

TEST_CASE("a tensor that does not suit is refused, and left as it was") {
  const TestCluster on(DeviceKind::cpu, 1);
  Ints values{7, 7};
  std::int64_t length = 2;
  DLTensor tensor{values.data(), {kDLCPU, 0}, 1, {kDLInt, 64, 1}, &length, nullptr, 0};
  CHECK_FAILS(invalid_argument, "the array is float64 of shape (2,)", on.client.compute_into(ones({2}), tensor));
  CHECK_FAILS(invalid_argument, "negative", on.client.compute_into(pow(2, arange(-1, 1)), tensor));
  CHECK(values == Ints{7, 7});
  tensor.device.device_type = kDLROCM;
  CHECK_FAILS(invalid_argument, "device type 10", from_array(tensor));
  tensor.dtype = {kDLFloat, 128, 1};
  CHECK_FAILS(invalid_argument, "128 bits", from_array(tensor));
}

TEST_CASE("half floats and complex numbers go through DLPack") {
  const TestCluster on(DeviceKind::cpu, 1);
  for (const auto& [type, dtype] : {std::pair(DLDataType{kDLFloat, 16, 1}, DType::float16),
                                    {{kDLBfloat, 16, 1}, DType::bfloat16},
                                    {{kDLComplex, 64, 1}, DType::complex64},
                                    {{kDLComplex, 128, 1}, DType::complex128}}) {
    Reals memory(12);
    std::int64_t length = 3;
    std::int64_t stride = 2;
    const DLTensor tensor{memory.data(), {kDLCPU, 0}, 1, type, &length, &stride, 0};
    const auto a = make_complex(arange(3, {.chunks = 2}), 0.5).astype(dtype);
    on.client.compute_into(a, tensor);
    CHECK(from_array(tensor).dtype() == dtype);
    CHECK(on.ints((from_array(tensor) == a).all()) == Ints{1});
  }
}

}  // namespace shoal::test
