#include "cluster/running_cluster.hpp"
#include "comm/background.hpp"

namespace shoal {

using detail::RunningCluster;

LocalCluster LocalCluster::start(const ClusterOptions& options) {
  return LocalCluster(
      std::make_shared<RunningCluster>(options, detail::Hosting{.is_embedded = true}, std::stop_token()));
}

std::string LocalCluster::address() const { return RunningCluster::of(*this).contact().address; }

std::string LocalCluster::dashboard_link() const { return RunningCluster::of(*this).dashboard_link(); }

void LocalCluster::close() const { RunningCluster::of(*this).close(); }

void LocalCluster::begin_start(const detail::Handler<LocalCluster>& handler, const ClusterOptions& options) {
  complete_in_background(handler, [options](const std::stop_token& stop) {
    return LocalCluster(std::make_shared<RunningCluster>(options, detail::Hosting{.is_embedded = true}, stop));
  });
}

void LocalCluster::begin_close(const detail::Handler<>& handler, const LocalCluster& cluster) {
  complete_in_background(handler, [cluster](const std::stop_token&) { cluster.close(); });
}

}  // namespace shoal
