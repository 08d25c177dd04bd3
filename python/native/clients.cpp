// Clusters, clients, and their calls on arrays.
#include "client/arrays/start_persist.hpp"
#include "python/native/conversions.hpp"
#include "python/native/keeping.hpp"
#include "python/native/tensors.hpp"
#include "python/native/waiting.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>

#include <sstream>

namespace shoal::python {
namespace {

using Arrays = std::vector<Array>;
using Path = std::filesystem::path;
using Seconds = std::optional<double>;

std::chrono::milliseconds duration_of(double seconds) {
  return std::chrono::milliseconds(static_cast<std::int64_t>(std::clamp(seconds * 1000, 0.0, 3e12)));
}

// For a call whose blocking form no Supervisor can stop.
template <class Result, class Start>
Result interruptibly(const Start& start) {
  struct Outcome {
    Awaited end;
    boost::asio::cancellation_signal signal;
    std::exception_ptr error;
    Result result;
  };
  return waiting([&] {
    const auto outcome = std::make_shared<Outcome>();
    start(
        boost::asio::bind_cancellation_slot(outcome->signal.slot(), [outcome](std::exception_ptr error, Result result) {
          outcome->error = std::move(error);
          outcome->result = std::move(result);
          outcome->end.set();
        }));
    // The handler runs on that thread too, so the two do not race.
    outcome->end.wait([&] {
      boost::asio::post(detail::timer_thread(),
                        [outcome] { outcome->signal.emit(boost::asio::cancellation_type::all); });
    });
    if (outcome->error) std::rethrow_exception(outcome->error);
    return std::move(outcome->result);
  });
}

std::optional<MemoryLimit> limit_in(nb::handle object) {
  if (object.is_none()) return {};
  if (PyUnicode_Check(object.ptr())) return from<std::string>(object);
  const auto number = from<double>(object);
  return PyFloat_Check(object.ptr()) && number <= 1 ? MemoryLimit(number)
                                                    : MemoryLimit(from<std::int64_t>(nb::int_(object)));
}

nb::object start_cluster(nb::handle given) {
  ClusterOptions options;
  const auto take = [&](const char* name, auto& option) { read(given[name], option); };
  take("device", options.device);
  take("n_workers", options.n_workers);
  take("interface", options.interface);
  take("protocol", options.protocol);
  take("enable_tcp_over_ucx", options.enable_tcp_over_ucx);
  take("enable_infiniband", options.enable_infiniband);
  take("enable_nvlink", options.enable_nvlink);
  take("enable_rdmacm", options.enable_rdmacm);
  take("ucx_net_devices", options.ucx_net_devices);
  take("local_directory", options.local_directory);
  take("plugins", options.plugins);
  take("dashboard_address", options.dashboard_address);
  take("checkpoints", options.checkpoints);
  for (const auto& gpu : from<std::vector<std::string>>(given["gpus"])) options.gpus.emplace_back(gpu);
  options.device_memory_limit = limit_in(given["device_memory_limit"]);
  options.host_memory_limit = limit_in(given["host_memory_limit"]);
  options.worker_timeout = duration_of(from<double>(given["worker_timeout"]));
  return nb::cast(
      interruptibly<LocalCluster>([&](auto handler) { LocalCluster::async_start(options, std::move(handler)); }));
}

nb::object connect(const Path& cluster_file, const std::string& address, const std::string& token, double timeout,
                   bool reconnect) {
  const ClientOptions options{.cluster_file = cluster_file,
                              .address = address,
                              .token = token,
                              .timeout = duration_of(timeout),
                              .reconnect = reconnect};
  return nb::cast(
      Keeper{interruptibly<Client>([&](auto handler) { Client::async_connect(options, std::move(handler)); })});
}

Keeper& keeper_in(nb::handle object) { return nb::cast<Keeper&>(object); }

// Calls the client without the GIL.
template <class Call>
auto on(nb::handle keeper, const Call& call) {
  return waiting([&, &client = keeper_in(keeper).client] { return call(client); });
}

Array usable(nb::handle keeper, const Array& a) { return usable_on(keeper_in(keeper), {a})[0]; }

ComputeOptions options_of(Seconds timeout, int priority) {
  return {.timeout = timeout ? std::optional(duration_of(*timeout)) : std::nullopt, .priority = priority};
}

void add_computing(nb::module_& module) {
  define(
      module, "values", +[](nb::handle keeper, const Arrays& arrays, bool keeps, Seconds timeout, int priority) {
        return values_of(keeper_in(keeper), arrays, keeps ? Habit::numpy : Habit::dask, options_of(timeout, priority));
      });
  define(
      module, "start_persist", +[](nb::handle keeper, const Arrays& arrays, int priority) {
        return on(keeper, [all = usable_on(keeper_in(keeper), arrays), priority](const Client& client) {
          return start_persisting(client, all, {.priority = priority});
        });
      });
  define(
      module, "persist", +[](nb::handle keeper, const Arrays& arrays, Seconds timeout) {
        return on(keeper, [all = usable_on(keeper_in(keeper), arrays), timeout](const Client& client) {
          return client.evaluate(all, {}, options_of(timeout, 0)).kept;
        });
      });
  // Computes the arrays if they fit, so that their variables are no longer lazy.
  define(module, "settle", +[](nb::handle keeper, const Arrays& arrays) { settled(keeper_in(keeper), arrays); });
  define(
      module, "compute_into",
      +[](nb::handle keeper, const Array& a, nb::handle tensor, std::optional<DType> written_as) {
        const ImportedTensor target(tensor, true, written_as);
        on(keeper, [&, own = usable(keeper, a)](const Client& client) { client.compute_into(own, target.tensor()); });
      });
  define(
      module, "open_npy", +[](nb::handle keeper, const Path& path, const Chunks& chunks) {
        return on(keeper, [&](const Client& client) { return client.open_npy(path, {.chunks = chunks}); });
      });
  define(
      module, "to_npy", +[](nb::handle keeper, const Array& a, const Path& path) {
        on(keeper, [&, own = usable(keeper, a)](const Client& client) { client.to_npy(own, path); });
      });
  define(
      module, "explain", +[](nb::handle keeper, const Array& a) {
        return (std::ostringstream() << on(
                    keeper, [own = usable(keeper, a)](const Client& client) { return client.explain(own); }))
            .str();
      });
  define(
      module, "who_has", +[](nb::handle keeper, const Array& a) {
        return on(keeper, [&](const Client& client) { return client.who_has(a); });
      });
  define(
      module, "rebalance",
      +[](nb::handle keeper, const Array& a) { on(keeper, [&](const Client& client) { client.rebalance(a); }); });
}

template <class Select>
auto selecting(nb::handle keeper, const Arrays& arrays, const Select& select) {
  return on(keeper,
            [&, ready = settled(keeper_in(keeper), arrays)](const Client& client) { return select(client, ready); });
}

void add_selections(nb::module_& module) {
  define(
      module, "extract", +[](nb::handle keeper, const Array& condition, const Array& a) {
        return selecting(keeper, {a, condition},
                         [](const Client& client, const Arrays& own) { return client.extract(own[1], own[0]); });
      });
  define(
      module, "compress", +[](nb::handle keeper, const Array& condition, const Array& a, int axis) {
        return selecting(keeper, {a, condition}, [=](const Client& client, const Arrays& own) {
          return client.compress(own[1], own[0], axis);
        });
      });
  define(
      module, "nonzero", +[](nb::handle keeper, const Array& a) {
        return selecting(keeper, {a}, [](const Client& client, const Arrays& own) { return client.nonzero(own[0]); });
      });
  define(
      module, "repeat_each", +[](nb::handle keeper, const Array& a, const Array& counts, int axis) {
        return selecting(keeper, {a, counts},
                         [=](const Client& client, const Arrays& own) { return client.repeat(own[0], own[1], axis); });
      });
  // The values, their first indexes, the inverse and the counts. All but the first stay lazy.
  define(
      module, "unique_all", +[](nb::handle keeper, const Array& a) {
        const auto [values, indices, inverse, counts] =
            selecting(keeper, {a}, [](const Client& client, const Arrays& own) { return client.unique_all(own[0]); });
        return Arrays{values, indices, inverse, counts};
      });
}

nb::object describe(const WorkerInfo& worker) {
  nb::dict facts;
  const auto put = [&](const char* name, const auto& value) { facts[name] = to_python(value); };
  put("name", worker.name);
  put("address", worker.address);
  put("host", worker.host);
  put("pid", worker.pid);
  put("device", std::string(to_string(worker.device)));
  put("device_name", worker.device_name);
  put("gpu_uuid", worker.gpu_uuid);
  put("used_bytes", worker.memory.used_bytes);
  put("peak_bytes", worker.memory.peak_bytes);
  put("spilled_bytes", worker.memory.spilled_host_bytes + worker.memory.spilled_disk_bytes);
  put("memory_limit", worker.memory.limit_bytes.value_or(0));
  put("tasks_run", worker.tasks_run);
  put("bytes_sent_to_workers", worker.bytes_sent_to_workers);
  return facts;
}

}  // namespace

void add_clients(nb::module_& module) {
  nb::class_<LocalCluster>(module, "Cluster")
      .def_prop_ro("address", [](const LocalCluster& self) { return to_python(self.address()); })
      .def_prop_ro("dashboard_link", [](const LocalCluster& self) { return to_python(self.dashboard_link()); })
      .def("close", [](const LocalCluster& self) { waiting([&] { self.close(); }); });
  nb::class_<Keeper>(module, "Client").def("close", [](const Keeper& self) { waiting([&] { self.client.close(); }); });
  define(module, "start_cluster", start_cluster);
  define(module, "connect", connect);
  module.def("connect_local",
             [](const LocalCluster& cluster) { return Keeper{waiting([&] { return Client::connect(cluster); })}; });
  define(
      module, "workers", +[](nb::handle keeper) -> nb::object {
        nb::list all;
        for (const auto& worker : on(keeper, [](const Client& client) { return client.info(); }).workers)
          all.append(describe(worker));
        return all;
      });
  define(module, "this_worker", +[] { return describe(this_worker()); });
  define(
      module, "wait_for_workers", +[](nb::handle keeper, int count, double timeout) {
        on(keeper, [=](const Client& client) { client.wait_for_workers(count, {.timeout = duration_of(timeout)}); });
      });
  define(
      module, "start_trace",
      +[](nb::handle keeper) { on(keeper, [](const Client& client) { client.start_trace(); }); });
  define(
      module, "stop_trace",
      +[](nb::handle keeper, const Path& path) { on(keeper, [&](const Client& client) { client.stop_trace(path); }); });
  add_computing(module);
  add_selections(module);
}

}  // namespace shoal::python
