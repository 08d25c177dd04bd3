#pragma once

#include "core/ir/box.hpp"

#include <string>
#include <vector>

namespace shoal {

// The stored objects that a region touches.
struct TouchedObjects {
  std::string place;
  Box indexes;

  bool meets(const TouchedObjects& other) const;
};

// While it lives, no other call of this process writes a region to any of these objects. A region rewrites the objects
// at its edges whole, so of two that do so at once, one would be lost.
class RegionTurn {
 public:
  // Waits until all are free, or until the thread's Supervisor wants to stop.
  explicit RegionTurn(std::vector<TouchedObjects> regions);
  RegionTurn(const RegionTurn&) = delete;
  RegionTurn& operator=(const RegionTurn&) = delete;
  ~RegionTurn();

 private:
  bool try_to_take() const;

  std::vector<TouchedObjects> regions_;
};

}  // namespace shoal
