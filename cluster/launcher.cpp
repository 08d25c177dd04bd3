#include "cluster/launcher.hpp"

#include "core/fail.hpp"

#include <charconv>
#include <sstream>

namespace shoal {
namespace {

// Slurm lists each node's tasks as in "2(x3),1".
int tasks_on_node(const std::string& list, int node) {
  std::istringstream entries(list);
  for (int tasks = 0; entries >> tasks; entries.ignore()) {
    int nodes = 1;
    if (entries.peek() == '(') (entries.ignore(2) >> nodes).ignore();
    node -= nodes;
    if (node < 0) return tasks;
  }
  fail(Errc::invalid_argument, "SLURM_STEP_TASKS_PER_NODE={:?} does not list this node", list);
}

}  // namespace

Rank find_rank(const std::function<std::optional<std::string>(const std::string&)>& variable) {
  const auto text = [&](const std::string& name) { return variable(name).value_or(""); };
  const auto number = [&](const std::string& name) {
    const auto digits = text(name);
    int value = -1;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ptr != digits.data() + digits.size() ||
        value < 0) {
      fail(Errc::invalid_argument, "the launcher's {}={:?} is not a count", name, digits);
    }
    return value;
  };

  // mpirun inside a Slurm job leaves Slurm's variables set too, so it comes first.
  Rank rank;
  if (variable("OMPI_COMM_WORLD_RANK")) {
    rank = {number("OMPI_COMM_WORLD_RANK"), number("OMPI_COMM_WORLD_SIZE"), number("OMPI_COMM_WORLD_LOCAL_RANK"),
            number("OMPI_COMM_WORLD_LOCAL_SIZE"), text("PMIX_NAMESPACE")};
  } else if (variable("MPI_LOCALRANKID")) {
    rank = {number("PMI_RANK"), number("PMI_SIZE"), number("MPI_LOCALRANKID"), number("MPI_LOCALNRANKS")};
  } else if (variable("SLURM_STEP_NUM_TASKS")) {
    rank = {number("SLURM_PROCID"), number("SLURM_STEP_NUM_TASKS"), number("SLURM_LOCALID"),
            tasks_on_node(text("SLURM_STEP_TASKS_PER_NODE"), number("SLURM_NODEID")),
            text("SLURM_JOB_ID") + "." + text("SLURM_STEP_ID")};
  } else {
    fail(Errc::invalid_argument, "shoal launch runs under mpirun or srun; on one machine, use `shoal cluster start`");
  }
  if (rank.rank >= rank.size || rank.local_rank >= rank.local_size) {
    fail(Errc::invalid_argument, "the launcher's rank {} of {}, and {} of {} on this host, is impossible", rank.rank,
         rank.size, rank.local_rank, rank.local_size);
  }
  return rank;
}

}  // namespace shoal
