#pragma once

#include "core/base/ids.hpp"

#include <map>
#include <optional>
#include <vector>

namespace shoal {

// Sorts each client's runs into a few strands. A worker runs those of one strand in order, and lets strands take turns.
// So the steps of a loop follow each other on the device, while an unrelated call does not wait behind them.
class Strands {
 public:
  // A run's part in a strand.
  struct Place {
    ClientId client = 0;
    std::uint32_t strand = 0;  // zero for none
    double cost = 0;
  };

  // `followed` is the place of the run that makes this one's inputs, if it is still going.
  Place enter(ClientId client, int priority, double cost, const Place& followed);
  void leave(const Place& place);

 private:
  struct Strand {
    std::uint32_t id;
    int priority;
    std::size_t runs = 0;
    double cost = 0;
  };

  std::map<ClientId, std::vector<Strand>> strands_;  // those with runs
  std::uint32_t last_id_ = 0;
};

}  // namespace shoal
