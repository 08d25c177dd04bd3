#pragma once

#include "array/lower/deferred.hpp"
#include "client/arrays/computation.hpp"

#include <stop_token>

namespace shoal {

// Makes the first runs of one call, on the caller's thread. They count towards its timeout.
class ClusterRuns final : public FirstRuns {
 public:
  ClusterRuns(detail::Session& session, std::stop_token stop, const ComputeOptions& options);

  Capacity capacity() const override;
  Arrays resolved(const Arrays& arrays);
  // For the call's last run. Throws if its time is up.
  ComputeOptions options_left() const;

 private:
  Outcome evaluate(std::vector<Expr> keep, std::vector<Expr> fetch) override;

  detail::Session& session_;
  std::stop_token stop_;
  ComputeOptions options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool has_run_ = false;
};

// These take the arguments of a Computation.
bool needs_first_runs(const Arrays& keep, const Arrays& fetch, const ComputeOptions& options,
                      const PackedTarget& target = {});
Evaluated after_first_runs(detail::Session& session, const std::stop_token& stop, const Arrays& keep,
                           const Arrays& fetch, const ComputeOptions& options, const PackedTarget& target = {});

}  // namespace shoal
