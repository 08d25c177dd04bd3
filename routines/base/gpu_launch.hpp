// Puts work on a device's stream, for the files that nvcc compiles. Failures throw Error.
#pragma once

#include <cstdint>

namespace shoal {

class Device;

inline constexpr int threads_per_block = 256;

bool is_gpu(const Device& device);
// The cudaStream_t.
void* stream_of(const Device& device);
// `status` is a cudaError_t.
void check_cuda(int status, const char* doing);
void copy_on(Device& device, void* to, const void* from, std::int64_t size_bytes);

// `kernel` is a __global__ function with one parameter.
void launch_kernel(Device& device, const void* kernel, std::int64_t blocks, const void* argument,
                   int threads = threads_per_block);
void zero_on_gpu(Device& device, void* start, std::int64_t size_bytes);
// Of the GPU to which this thread is attached.
int multiprocessors();

}  // namespace shoal
