// What an ordinary program consists of. program.py says the same for the peers.
#pragma once

#include <shoal/array.hpp>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace shoal {
class Client;
}

namespace programs {

/// An input whose values every system computes to the same bits. They are scattered evenly over [low, high).
struct Input {
  shoal::Shape shape;
  shoal::DType dtype;
  double low = 0;
  double high = 1;
  int bits = 24;                      ///< There are 2^bits different values.
  std::optional<int> rising_along{};  ///< The values rise along this axis, and are not scattered.
  bool on_host = false;               ///< The values are indexes, which each step takes from the host.
};

/// What a step starts from.
struct Stored {
  std::vector<shoal::Array> arrays;  ///< Persisted, in the order of the inputs.
  std::vector<std::int64_t> indexes;
  const shoal::Client* client = nullptr;  ///< For a step whose result's shape depends on values.
};

using Results = std::vector<shoal::Array>;

struct Program {
  std::string name;
  std::vector<Input> inputs;
  std::function<Results(const Stored&)> step;
  /// Turns the values of the first input into the array that is stored, of the same shape. It may be empty.
  std::function<shoal::Array(const shoal::Array&)> arrange{};
  /// The real arrays that are compared in place of results that are complex or not unique. It may be empty.
  std::function<Results(const Results&)> checked{};
};

/// The length of an axis that varies with the size. A stencil needs three elements.
inline std::int64_t divided(std::int64_t length, int divisor) { return std::max<std::int64_t>(length / divisor, 3); }

/// The programs that shoal is tuned on.
std::vector<Program> tuned_programs(int divisor);
/// The programs that show whether the tuning carries over. Whoever tunes shoal does not read or profile them.
std::vector<Program> held_out_programs(int divisor);
/// Single calls of the numerical library.
std::vector<Program> routine_programs(int divisor);
/// The tall QR and SVD at a condition number of 10^6.
std::vector<Program> ill_conditioned_programs(int divisor);
std::vector<Program> by_key_programs(int divisor);

struct Group {
  std::string name;
  std::string set;  ///< The name that chooses this group together with others.
  std::vector<Program> programs;
};

inline std::vector<Group> groups(int divisor) {
  return {{"tuned", "all", tuned_programs(divisor)},
          {"held-out", "all", held_out_programs(divisor)},
          {"routines", "library", routine_programs(divisor)},
          {"ill-conditioned", "library", ill_conditioned_programs(divisor)},
          {"by-key", "library", by_key_programs(divisor)}};
}

}  // namespace programs
