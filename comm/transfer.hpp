#pragma once

#include <functional>

namespace shoal {

enum class TransferOutcome {
  done,
  written,  // the holder has put the chunk in the shared rows that the fetch named, and not in its buffer
  missing,  // the holder answered that it has no such chunk
  lost,     // the link failed
  // These two end a fetch that was arriving. Through shared memory or cuda_ipc, a peer may write to the buffer itself.
  cut_off,    // the peer's end of the link is gone, but its last copy may not have finished
  abandoned,  // this end closed the link, and the peer may not know
};

enum class Route {
  direct,
  // From a process without CUDA to a GPU. Such a sender has no protocol for a rendezvous with device memory, so the
  // chunk rides in the message, and the receiver's UCX copies it on.
  host_to_gpu,
  written,  // no bytes, only word that the chunk is in the shared rows
};

using TransferDone = std::function<void(TransferOutcome)>;

}  // namespace shoal
