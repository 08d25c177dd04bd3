#include "client/arrays/first_runs.hpp"

#include "client/calling.hpp"

#include <algorithm>

namespace shoal {

ClusterRuns::ClusterRuns(detail::Session& session, std::stop_token stop, const ComputeOptions& options)
    : session_(session), stop_(std::move(stop)), options_(options) {}

Capacity ClusterRuns::capacity() const { return session_.capacity(); }

Arrays ClusterRuns::resolved(const Arrays& arrays) { return arrays_of(resolve(expressions_of(arrays))); }

ComputeOptions ClusterRuns::options_left() const {
  auto left = options_;
  if (!left.timeout || !has_run_) return left;
  *left.timeout -= std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start_);
  if (left.timeout->count() <= 0) fail(Errc::cancelled, "timed out after {} ms", options_.timeout->count());
  return left;
}

FirstRuns::Outcome ClusterRuns::evaluate(std::vector<Expr> keep, std::vector<Expr> fetch) {
  auto options = options_left();
  options.placement = Placement::automatic;
  has_run_ = true;
  auto [kept, values] = wait_on<Computation>(session_, stop_, arrays_of(keep), arrays_of(fetch), options);
  return {expressions_of(kept), std::move(values)};
}

bool needs_first_runs(const Arrays& keep, const Arrays& fetch, const ComputeOptions& /*options*/,
                      const PackedTarget& /*target*/) {
  const auto is_deferred = [](const Array& array) { return expression_of(array)->has_deferred; };
  return std::ranges::any_of(keep, is_deferred) || std::ranges::any_of(fetch, is_deferred);
}

Evaluated after_first_runs(detail::Session& session, const std::stop_token& stop, const Arrays& keep,
                           const Arrays& fetch, const ComputeOptions& options, const PackedTarget& target) {
  if (!target.memory) require_room_for(fetch);
  ClusterRuns runs(session, stop, options);
  auto all = keep;
  all.insert(all.end(), fetch.begin(), fetch.end());
  all = runs.resolved(all);
  const auto border = all.begin() + std::ssize(keep);
  return wait_on<Computation>(session, stop, Arrays(all.begin(), border), Arrays(border, all.end()),
                              runs.options_left(), target);
}

}  // namespace shoal
