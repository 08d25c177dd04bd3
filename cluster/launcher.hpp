#pragma once

#include <functional>
#include <optional>
#include <string>

namespace shoal {

// A process's place in a job that mpirun or srun started.
struct Rank {
  int rank = 0;
  int size = 1;
  int local_rank = 0;  // among those on its host
  int local_size = 1;
  std::string job{};  // the same on every rank, and not in another job; empty if the launcher has no such name
};

// Reads the variables of Open MPI, MPICH's Hydra or Slurm. Throws if there are none.
Rank find_rank(const std::function<std::optional<std::string>(const std::string&)>& variable);

}  // namespace shoal
