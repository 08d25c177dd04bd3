#pragma once

#include <functional>

namespace shoal {

enum class TransferOutcome {
  done,
  missing,  // the holder answered that it has no such chunk
  lost,     // the link failed
  cut_off,  // it failed while a fetch was arriving; a peer that still lives may yet write to the buffer
};

enum class Route {
  direct,
  // From a process without CUDA to a GPU. Such a sender has no protocol for a rendezvous with device memory, so the
  // chunk rides in the message, and the receiver's UCX copies it on.
  host_to_gpu,
};

using TransferDone = std::function<void(TransferOutcome)>;

}  // namespace shoal
