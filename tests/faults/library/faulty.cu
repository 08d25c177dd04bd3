#include "faulty.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace shoal::test::faulty {
namespace {

__global__ void write_to(int* place) { *place = 1; }

void copy(const BlockContext& context, void* to, const void* from) {
  const auto bytes = context.input(0).size() * sizeof(std::int64_t);
  if (context.device() == DeviceKind::cpu) {
    std::memcpy(to, from, bytes);
  } else {
    cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, static_cast<cudaStream_t>(context.stream()));
  }
}

void copy_input(BlockContext& context) {
  copy(context, context.output().mutable_data<std::int64_t>(), context.input(0).data<std::int64_t>());
}

void append_line(const std::string& path) {
  auto* file = std::fopen(path.c_str(), "a");
  std::fputc('\n', file);
  std::fclose(file);
}

}  // namespace

void crash(const std::string& tally) {
  append_line(tally);
  if (this_worker().device == DeviceKind::cpu) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::abort();
  }
  write_to<<<1, 1>>>(nullptr);
  cudaStreamSynchronize(nullptr);
}
SHOAL_FUNCTION(crash);

int launch_with(int threads) {
  int* place = nullptr;
  int written = 0;
  cudaMalloc(&place, sizeof written);
  write_to<<<1, threads>>>(place);
  cudaMemcpy(&written, place, sizeof written, cudaMemcpyDeviceToHost);
  cudaFree(place);
  return written;
}
SHOAL_FUNCTION(launch_with);

int pass_gate(const std::string& gate) {
  append_line(gate + ".entered");
  while (access(gate.c_str(), F_OK) == 0) usleep(2000);
  return 1;
}
SHOAL_FUNCTION(pass_gate);

void crash_at(BlockContext& context, std::int64_t offset, const std::string& tally) {
  if (context.offset()[0] != offset) return copy_input(context);
  if (context.device() == DeviceKind::cpu) return crash(tally);
  append_line(tally);
  write_to<<<1, 1, 0, static_cast<cudaStream_t>(context.stream())>>>(nullptr);
}
SHOAL_FUNCTION(crash_at);

void wait_at_gate(BlockContext& context, const std::string& gate) {
  pass_gate(gate);
  copy_input(context);
}
SHOAL_FUNCTION(wait_at_gate);

void copy_through_scratch(BlockContext& context, std::int64_t size_bytes) {
  auto* end = static_cast<std::int64_t*>(context.scratch(size_bytes)) + size_bytes / 8 - context.input(0).size();
  copy(context, end, context.input(0).data<std::int64_t>());
  copy(context, context.output().mutable_data<std::int64_t>(), end);
}
SHOAL_FUNCTION(copy_through_scratch);

std::int64_t free_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  if (cudaMemGetInfo(&free, &total) != cudaSuccess) throw std::runtime_error("cudaMemGetInfo failed");
  return static_cast<std::int64_t>(free);
}

std::shared_ptr<void> fill_gpu(std::int64_t spare_bytes) {
  void* memory = nullptr;
  if (cudaMalloc(&memory, free_gpu_bytes() - spare_bytes) != cudaSuccess) throw std::runtime_error("cudaMalloc failed");
  return {memory, cudaFree};
}

}  // namespace shoal::test::faulty
