#pragma once

// Marks a function that CPU code and precompiled CUDA kernels share.
#ifdef __CUDACC__
#define SHOAL_BOTH_DEVICES __host__ __device__
#else
#define SHOAL_BOTH_DEVICES
#endif
