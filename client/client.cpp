#include "client/arrays/computation.hpp"
#include "client/calling.hpp"
#include "client/monitor/questions.hpp"
#include "cluster/running_cluster.hpp"
#include "core/os/fork.hpp"

namespace shoal {
namespace {

using detail::Connection;
using detail::Handler;

constexpr auto only_value = [](Evaluated result) { return std::move(result.values[0]); };
constexpr auto only_kept = [](Evaluated result) { return std::move(result.kept[0]); };

std::shared_ptr<Connection> connect_to(const LocalCluster& cluster, const std::stop_token& stop) {
  auto& running = detail::RunningCluster::of(cluster);
  // A forked child may connect to its parent's cluster, but must not wait for its lock. A closed one refuses anyway.
  if (fork_depth() == 0 && running.closed()) fail(Errc::unavailable, "the cluster has been closed");
  return make_process_bound<Connection>(running.contact(), std::chrono::seconds(30), stop);
}

std::shared_ptr<Connection> connect_to(const ClientOptions& options, const std::stop_token& stop) {
  return make_process_bound<Connection>(options, stop);
}

}  // namespace

Client Client::connect_local(const LocalCluster& cluster) { return Client(connect_to(cluster, {})); }

void Client::begin_connect_local(const Handler<Client>& handler, const LocalCluster& cluster) {
  complete_in_background(handler, [cluster](const std::stop_token& stop) { return Client(connect_to(cluster, stop)); });
}

Client Client::connect(const ClientOptions& options) { return Client(connect_to(options, {})); }

void Client::begin_connect(const Handler<Client>& handler, const ClientOptions& options) {
  complete_in_background(handler, [options](const std::stop_token& stop) { return Client(connect_to(options, stop)); });
}

HostArray Client::compute(const Array& array, const ComputeOptions& options) const {
  return wait_for_call<Computation>(*this, {}, only_value, Arrays{}, Arrays{array}, options);
}

void Client::begin_compute(const Handler<HostArray>& handler, const Client& client, const Array& array,
                           const ComputeOptions& options) {
  begin_call<Computation>(handler, client, only_value, Arrays{}, Arrays{array}, options);
}

Array Client::persist(const Array& array, const ComputeOptions& options) const {
  return wait_for_call<Computation>(*this, {}, only_kept, Arrays{array}, Arrays{}, options);
}

void Client::begin_persist(const Handler<Array>& handler, const Client& client, const Array& array,
                           const ComputeOptions& options) {
  begin_call<Computation>(handler, client, only_kept, Arrays{array}, Arrays{}, options);
}

Evaluated Client::evaluate(const Arrays& keep, const Arrays& fetch, const ComputeOptions& options) const {
  return wait_for_call<Computation>(*this, {}, as_it_is, keep, fetch, options);
}

void Client::begin_evaluate(const Handler<Evaluated>& handler, const Client& client, const Arrays& keep,
                            const Arrays& fetch, const ComputeOptions& options) {
  begin_call<Computation>(handler, client, as_it_is, keep, fetch, options);
}

ClusterInfo Client::info() const { return wait_for_call<InfoCall>(*this, {}, as_it_is); }

void Client::begin_info(const Handler<ClusterInfo>& handler, const Client& client) {
  begin_call<InfoCall>(handler, client, as_it_is);
}

std::vector<std::string> Client::who_has(const Array& persisted) const {
  return wait_for_call<WhoHasCall>(*this, {}, as_it_is, persisted);
}

void Client::begin_who_has(const Handler<std::vector<std::string>>& handler, const Client& client,
                           const Array& persisted) {
  begin_call<WhoHasCall>(handler, client, as_it_is, persisted);
}

void Client::rebalance(const Array& persisted) const { wait_for_call<RebalanceCall>(*this, {}, as_it_is, persisted); }

void Client::begin_rebalance(const Handler<>& handler, const Client& client, const Array& persisted) {
  begin_call<RebalanceCall>(handler, client, as_it_is, persisted);
}

void Client::wait_for_workers(int count, const WaitOptions& options) const {
  wait_for_call<WorkersCall>(*this, {}, as_it_is, count, options);
}

void Client::begin_wait_for_workers(const Handler<>& handler, const Client& client, int count,
                                    const WaitOptions& options) {
  begin_call<WorkersCall>(handler, client, as_it_is, count, options);
}

void Client::close() const { Connection::of(*this).close(); }

void Client::begin_close(const Handler<>& handler, const Client& client) {
  complete_in_background(handler, [client](const std::stop_token&) { client.close(); });
}

}  // namespace shoal
