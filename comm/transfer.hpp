#pragma once

#include <functional>

namespace shoal {

enum class TransferOutcome {
  done,
  missing,  // the holder answered that it has no such chunk
  lost,     // the link failed
  cut_off,  // it failed while a fetch was arriving; a peer that still lives may yet write to the buffer
};

using TransferDone = std::function<void(TransferOutcome)>;

}  // namespace shoal
