#pragma once

#include "device/operations.hpp"

#include <cuda_runtime_api.h>

namespace shoal::cuda {

cudaError_t launch(Scan scan, cudaStream_t stream);
cudaError_t launch(Gather gather, cudaStream_t stream);
cudaError_t launch(Bins bins, cudaStream_t stream);

}  // namespace shoal::cuda
