#pragma once

#include "comm/network.hpp"

namespace shoal::tasks {

// Keeps the buffer of a fetch that has ended for as long as its sender may still write to it.
inline void hold_back(Network& network, std::shared_ptr<const void> buffer, TransferOutcome outcome) {
  using namespace std::chrono_literals;
  if (outcome != TransferOutcome::cut_off && outcome != TransferOutcome::abandoned) return;
  const auto timer = std::make_shared<std::shared_ptr<void>>();
  *timer = network.after(outcome == TransferOutcome::cut_off ? 1s : 120s, [timer, buffer = std::move(buffer)] {});
}

}  // namespace shoal::tasks
