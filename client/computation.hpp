#pragma once

#include "array/lowering.hpp"
#include "client/call.hpp"

#include <shoal/compute_options.hpp>

#include <set>

namespace shoal {

// Submits a graph, serves its uploads, and collects its results from the workers.
class Computation final : public CallFor<Evaluated> {
 public:
  Computation(detail::Session& session, const std::vector<Array>& keep, const std::vector<Array>& fetch,
              const ComputeOptions& options);

  void start(detail::Session& session) override;
  void receive(detail::Session& session, LinkId link, Message message) override;
  bool needs(WorkerId worker) const override { return workers_.contains(worker); }

 private:
  struct Root {
    Expr expression;
    std::uint32_t first_output = 0;
    HostMemory values{};  // if it is fetched
  };

  void fetch_more(detail::Session& session);
  void fetch(detail::Session& session, const msg::Delivery& delivery);
  void finish_if_complete(detail::Session& session);

  std::vector<Root> roots_;
  Lowered lowered_;
  msg::Placed placed_;
  std::set<WorkerId> workers_;
  std::size_t next_delivery_ = 0;
  std::size_t fetches_in_flight_ = 0;
  std::int64_t bytes_in_flight_ = 0;
  bool finished_ = false;  // on the cluster
};

}  // namespace shoal
