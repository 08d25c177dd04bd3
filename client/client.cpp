#include "client/calling.hpp"
#include "client/computation.hpp"
#include "client/questions.hpp"
#include "cluster/cluster_file.hpp"
#include "cluster/running_cluster.hpp"
#include "comm/background.hpp"

namespace shoal {
namespace {

using detail::Handler;
using detail::Session;
using Arrays = std::vector<Array>;

constexpr auto as_it_is = [](auto result) { return result; };
HostArray only_value(Evaluated result) { return std::move(result.values[0]); }
Array only_kept(Evaluated result) { return std::move(result.kept[0]); }

std::shared_ptr<Session> connect_to(const LocalCluster& cluster, const std::stop_token& stop) {
  auto& running = detail::RunningCluster::of(cluster);
  if (running.closed()) fail(Errc::unavailable, "the cluster has been closed");
  return std::make_shared<Session>(running.contact(), std::chrono::seconds(30), stop);
}

std::shared_ptr<Session> connect_to(const ClientOptions& options, const std::stop_token& stop) {
  if (options.timeout.count() < 1) fail(Errc::invalid_argument, "the timeout must be positive");
  return std::make_shared<Session>(find_contact(options.cluster_file, options.address, options.token), options.timeout, stop);
}

}  // namespace

Session& Session::of(const Client& client) {
  if (!client.session_) shoal::fail(Errc::invalid_argument, "this Client is an empty handle");
  return *client.session_;
}

Client Client::connect_local(const LocalCluster& cluster) { return Client(connect_to(cluster, {})); }

void Client::begin_connect_local(const Handler<Client>& handler, const LocalCluster& cluster) {
  complete_in_background(handler, [cluster](const std::stop_token& stop) { return Client(connect_to(cluster, stop)); });
}

Client Client::connect(const ClientOptions& options) { return Client(connect_to(options, {})); }

void Client::begin_connect(const Handler<Client>& handler, const ClientOptions& options) {
  complete_in_background(handler, [options](const std::stop_token& stop) { return Client(connect_to(options, stop)); });
}

HostArray Client::compute(const Array& array, const ComputeOptions& options) const {
  return wait_for_call<Computation>(*this, only_value, Arrays{}, Arrays{array}, options);
}

void Client::begin_compute(const Handler<HostArray>& handler, const Client& client, const Array& array,
                           const ComputeOptions& options) {
  begin_call<Computation>(handler, client, only_value, Arrays{}, Arrays{array}, options);
}

Array Client::persist(const Array& array, const ComputeOptions& options) const {
  return wait_for_call<Computation>(*this, only_kept, Arrays{array}, Arrays{}, options);
}

void Client::begin_persist(const Handler<Array>& handler, const Client& client, const Array& array,
                           const ComputeOptions& options) {
  begin_call<Computation>(handler, client, only_kept, Arrays{array}, Arrays{}, options);
}

Evaluated Client::evaluate(const Arrays& keep, const Arrays& fetch, const ComputeOptions& options) const {
  return wait_for_call<Computation>(*this, as_it_is, keep, fetch, options);
}

void Client::begin_evaluate(const Handler<Evaluated>& handler, const Client& client, const Arrays& keep,
                            const Arrays& fetch, const ComputeOptions& options) {
  begin_call<Computation>(handler, client, as_it_is, keep, fetch, options);
}

ClusterInfo Client::info() const { return wait_for_call<InfoCall>(*this, as_it_is); }

void Client::begin_info(const Handler<ClusterInfo>& handler, const Client& client) {
  begin_call<InfoCall>(handler, client, as_it_is);
}

std::vector<std::string> Client::who_has(const Array& persisted) const {
  return wait_for_call<WhoHasCall>(*this, as_it_is, persisted);
}

void Client::begin_who_has(const Handler<std::vector<std::string>>& handler, const Client& client,
                           const Array& persisted) {
  begin_call<WhoHasCall>(handler, client, as_it_is, persisted);
}

void Client::wait_for_workers(int count, const WaitOptions& options) const {
  wait_for_call<WorkersCall>(*this, as_it_is, count, options);
}

void Client::begin_wait_for_workers(const Handler<>& handler, const Client& client, int count, const WaitOptions& options) {
  begin_call<WorkersCall>(handler, client, as_it_is, count, options);
}

void Client::close() const { Session::of(*this).close(); }

void Client::begin_close(const Handler<>& handler, const Client& client) {
  complete_in_background(handler, [client](const std::stop_token&) { client.close(); });
}

}  // namespace shoal
