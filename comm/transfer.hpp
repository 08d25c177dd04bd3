#pragma once

#include <functional>

namespace shoal {

enum class TransferOutcome {
  done,
  missing,  // the holder answered that it has no such chunk
  lost,     // the link failed; a peer that still lives may yet write to a receiver's buffer
};

using TransferDone = std::function<void(TransferOutcome)>;

}  // namespace shoal
