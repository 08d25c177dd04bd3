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

Arrays columns_of(const DataFrame& frame) {
  Arrays columns;
  for (const auto& name : frame.columns()) columns.push_back(frame[name]);
  return columns;
}

HostFrame as_frame(const std::vector<std::string>& names, const Evaluated& result) {
  HostFrame frame;
  for (std::size_t i = 0; i < names.size(); ++i)
    detail::Access::columns(frame).emplace_back(names[i], result.values[i]);
  return frame;
}

DataFrame as_persisted_frame(const std::vector<std::string>& names, const Evaluated& result) {
  std::vector<std::pair<std::string, Array>> columns;
  columns.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) columns.emplace_back(names[i], result.kept[i]);
  return columns;
}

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

HostFrame Client::compute(const DataFrame& frame, const ComputeOptions& options) const {
  return as_frame(frame.columns(), evaluate({}, columns_of(frame), options));
}

void Client::begin_compute_frame(const Handler<HostFrame>& handler, const Client& client, const DataFrame& frame,
                                 const ComputeOptions& options) {
  try {
    begin_call<Computation>(handler, client, std::bind_front(as_frame, frame.columns()), Arrays{}, columns_of(frame),
                            options);
  } catch (const Error&) {
    handler->complete(std::current_exception(), {});
  }
}

DataFrame Client::persist(const DataFrame& frame, const ComputeOptions& options) const {
  return as_persisted_frame(frame.columns(), evaluate(columns_of(frame), {}, options));
}

void Client::begin_persist_frame(const Handler<DataFrame>& handler, const Client& client, const DataFrame& frame,
                                 const ComputeOptions& options) {
  try {
    begin_call<Computation>(handler, client, std::bind_front(as_persisted_frame, frame.columns()), columns_of(frame),
                            Arrays{}, options);
  } catch (const Error&) {
    handler->complete(std::current_exception(), {});
  }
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
