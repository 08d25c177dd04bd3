#pragma once

#include <shoal/async.hpp>
#include <shoal/client_options.hpp>
#include <shoal/compute_options.hpp>
#include <shoal/data_frame.hpp>
#include <shoal/dlpack.hpp>
#include <shoal/explanation.hpp>
#include <shoal/frame_calls.hpp>
#include <shoal/local_cluster.hpp>
#include <shoal/selection_calls.hpp>
#include <shoal/storage_calls.hpp>
#include <shoal/task_calls.hpp>

namespace shoal {

/// A connection to a cluster, usable from several threads. It closes with its last handle.
///
/// Every call that waits has an async_ form, which takes an Asio completion token after the options or in their place.
/// Every call computes afresh, starting from what is persisted.
///
/// <shoal/task_calls.hpp> has its calls for futures: submit, map, gather, scatter, run and others.
/// <shoal/selection_calls.hpp> has those whose results' shapes depend on values: extract, nonzero, unique_counts and
/// others. <shoal/storage_calls.hpp> has those for Zarr, HDF5, NetCDF and .npz. <shoal/frame_calls.hpp> has those for
/// frames: filter, groupby, merge, read_parquet and others.
class [[nodiscard]] Client : public detail::TaskCalls,
                             public detail::SelectionCalls,
                             public detail::StorageCalls,
                             public detail::FrameCalls {
 public:
  /// An empty handle. Using it throws.
  Client() noexcept = default;
  Client(const Client&) = default;
  Client(Client&&) noexcept = default;
  Client& operator=(const Client&) & = default;
  Client& operator=(Client&&) & noexcept = default;
  ~Client() = default;

  /// The client does not keep the cluster running.
  template <std::same_as<LocalCluster> Cluster>
  static Client connect(const Cluster& cluster) {
    return connect_local(cluster);
  }
  template <std::same_as<LocalCluster> Cluster>
  static Client connect(const Cluster&& would_stop_at_once) = delete;
  template <std::same_as<LocalCluster> Cluster, class Token = boost::asio::deferred_t>
  static auto async_connect(const Cluster& cluster, Token&& token = {}) {
    return detail::initiate<Client>(&begin_connect_local, std::forward<Token>(token), cluster);
  }

  template <std::same_as<LocalCluster> Cluster, class... Token>
  static void async_connect(const Cluster&& would_stop_at_once, Token&&... token) = delete;

  /// Connects to a cluster that runs on its own, by default the one that `shoal cluster start` began.
  static Client connect(const ClientOptions& options = {});
  template <class Token = boost::asio::deferred_t>
  static auto async_connect(ClientOptions options = {}, Token&& token = {}) {
    return detail::initiate<Client>(&begin_connect, std::forward<Token>(token), std::move(options));
  }
  template <detail::TokenBeside<ClientOptions, LocalCluster> Token>
  static auto async_connect(Token&& token) {
    return async_connect(ClientOptions{}, std::forward<Token>(token));
  }

  /// Brings the array's values to the caller.
  HostArray compute(const Array& array, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_compute(Array array, const ComputeOptions& options = {}, Token&& token = {}) const {
    return detail::initiate<HostArray>(&begin_compute, std::forward<Token>(token), *this, std::move(array), options);
  }
  template <detail::TokenBeside<ComputeOptions> Token>
  auto async_compute(Array array, Token&& token) const {
    return async_compute(std::move(array), {}, std::forward<Token>(token));
  }

  HostFrame compute(const DataFrame& frame, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_compute(const DataFrame& frame, const ComputeOptions& options = {}, Token&& token = {}) const {
    return detail::initiate<HostFrame>(&begin_compute_frame, std::forward<Token>(token), *this, frame, options);
  }
  template <detail::TokenBeside<ComputeOptions> Token>
  auto async_compute(const DataFrame& frame, Token&& token) const {
    return async_compute(frame, {}, std::forward<Token>(token));
  }

  /// Writes the values to a DLTensor of the same shape and dtype, in host or CUDA memory, with any strides. A call that
  /// fails leaves the tensor as it was. The async form needs the tensor's data, but not its description, until it ends.
  template <detail::DLPackTensor DLTensor>
  void compute_into(const Array& array, const DLTensor& tensor, const ComputeOptions& options = {}) const {
    compute_into_tensor(array, detail::Tensor(tensor), options);
  }
  template <detail::DLPackTensor DLTensor, class Token = boost::asio::deferred_t>
  auto async_compute_into(const Array& array, const DLTensor& tensor, const ComputeOptions& options = {},
                          Token&& token = {}) const {
    return detail::initiate<>(&begin_compute_into, std::forward<Token>(token), *this, array, detail::Tensor(tensor),
                              options);
  }
  template <detail::DLPackTensor DLTensor, detail::TokenBeside<ComputeOptions> Token>
  auto async_compute_into(const Array& array, const DLTensor& tensor, Token&& token) const {
    return async_compute_into(array, tensor, {}, std::forward<Token>(token));
  }

  /// A lazy array of a .npy file. This reads the header, and the workers read the chunks, so they must see the file at
  /// the same path. If it changes before they do, that is Errc::data_lost.
  Array open_npy(const std::filesystem::path& path, const ArrayOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_open_npy(const std::filesystem::path& path, const ArrayOptions& options = {}, Token&& token = {}) const {
    return detail::initiate<Array>(&begin_open_npy, std::forward<Token>(token), *this, path, options);
  }
  template <detail::TokenBeside<ArrayOptions> Token>
  auto async_open_npy(const std::filesystem::path& path, Token&& token) const {
    return async_open_npy(path, {}, std::forward<Token>(token));
  }

  /// The workers write their chunks to a new file, which then takes the place of any old one.
  void to_npy(const Array& array, const std::filesystem::path& path, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_to_npy(const Array& array, const std::filesystem::path& path, const ComputeOptions& options = {},
                    Token&& token = {}) const {
    return detail::initiate<>(&begin_to_npy, std::forward<Token>(token), *this, array, path, options);
  }
  template <detail::TokenBeside<ComputeOptions> Token>
  auto async_to_npy(const Array& array, const std::filesystem::path& path, Token&& token) const {
    return async_to_npy(array, path, {}, std::forward<Token>(token));
  }

  /// Done when the devices have finished. The chunks stay on the workers while a handle needs them and this client is
  /// open.
  Array persist(const Array& array, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_persist(Array array, const ComputeOptions& options = {}, Token&& token = {}) const {
    return detail::initiate<Array>(&begin_persist, std::forward<Token>(token), *this, std::move(array), options);
  }
  template <detail::TokenBeside<ComputeOptions> Token>
  auto async_persist(Array array, Token&& token) const {
    return async_persist(std::move(array), {}, std::forward<Token>(token));
  }

  /// Persists every column, in one graph.
  DataFrame persist(const DataFrame& frame, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_persist(const DataFrame& frame, const ComputeOptions& options = {}, Token&& token = {}) const {
    return detail::initiate<DataFrame>(&begin_persist_frame, std::forward<Token>(token), *this, frame, options);
  }
  template <detail::TokenBeside<ComputeOptions> Token>
  auto async_persist(const DataFrame& frame, Token&& token) const {
    return async_persist(frame, {}, std::forward<Token>(token));
  }

  /// Like persist, but returns at once, so that the steps of a loop overlap. An error of the work surfaces where the
  /// result is used. While 10,000 of this client's steps have not ended, it waits for one to end. It also waits for
  /// the first run of a function that needs two, such as a sort across workers.
  Array start_persist(const Array& array, const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_start_persist(Array array, const ComputeOptions& options = {}, Token&& token = {}) const {
    return detail::initiate<Array>(&begin_start_persist, std::forward<Token>(token), *this, std::move(array), options);
  }
  template <detail::TokenBeside<ComputeOptions> Token>
  auto async_start_persist(Array array, Token&& token) const {
    return async_start_persist(std::move(array), {}, std::forward<Token>(token));
  }

  /// Persists some arrays and computes others, in one graph and one round trip.
  Evaluated evaluate(const std::vector<Array>& keep, const std::vector<Array>& fetch,
                     const ComputeOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_evaluate(std::vector<Array> keep, std::vector<Array> fetch, const ComputeOptions& options = {},
                      Token&& token = {}) const {
    return detail::initiate<Evaluated>(&begin_evaluate, std::forward<Token>(token), *this, std::move(keep),
                                       std::move(fetch), options);
  }
  template <detail::TokenBeside<ComputeOptions> Token>
  auto async_evaluate(std::vector<Array> keep, std::vector<Array> fetch, Token&& token) const {
    return async_evaluate(std::move(keep), std::move(fetch), {}, std::forward<Token>(token));
  }

  /// Fuses and places the array's graph as `compute` would, and runs nothing.
  Explanation explain(const Array& array) const;
  template <class Token = boost::asio::deferred_t>
  auto async_explain(Array array, Token&& token = {}) const {
    return detail::initiate<Explanation>(&begin_explain, std::forward<Token>(token), *this, std::move(array));
  }

  /// Returns once every worker records what it does, for whichever client.
  void start_trace() const;
  template <class Token = boost::asio::deferred_t>
  auto async_start_trace(Token&& token = {}) const {
    return detail::initiate<>(&begin_start_trace, std::forward<Token>(token), *this);
  }

  /// Writes the trace as JSON that Perfetto opens. If the file cannot be made, the trace goes on.
  void stop_trace(const std::filesystem::path& path) const;
  template <class Token = boost::asio::deferred_t>
  auto async_stop_trace(const std::filesystem::path& path, Token&& token = {}) const {
    return detail::initiate<>(&begin_stop_trace, std::forward<Token>(token), *this, path);
  }

  /// Includes all work that completed before the call.
  ClusterInfo info() const;
  template <class Token = boost::asio::deferred_t>
  auto async_info(Token&& token = {}) const {
    return detail::initiate<ClusterInfo>(&begin_info, std::forward<Token>(token), *this);
  }

  /// The name of a worker for each chunk, row-major.
  std::vector<std::string> who_has(const Array& persisted) const;
  template <class Token = boost::asio::deferred_t>
  auto async_who_has(Array persisted, Token&& token = {}) const {
    return detail::initiate<std::vector<std::string>>(&begin_who_has, std::forward<Token>(token), *this,
                                                      std::move(persisted));
  }

  /// Moves the chunks of a persisted array to where a new array with those chunks would be, which gives every worker
  /// its share. The array's handles stay valid.
  void rebalance(const Array& persisted) const;
  template <class Token = boost::asio::deferred_t>
  auto async_rebalance(Array persisted, Token&& token = {}) const {
    return detail::initiate<>(&begin_rebalance, std::forward<Token>(token), *this, std::move(persisted));
  }

  /// Returns once the cluster has at least this many workers.
  void wait_for_workers(int count, const WaitOptions& options = {}) const;
  template <class Token = boost::asio::deferred_t>
  auto async_wait_for_workers(int count, const WaitOptions& options = {}, Token&& token = {}) const {
    return detail::initiate<>(&begin_wait_for_workers, std::forward<Token>(token), *this, count, options);
  }
  template <detail::TokenBeside<WaitOptions> Token>
  auto async_wait_for_workers(int count, Token&& token) const {
    return async_wait_for_workers(count, {}, std::forward<Token>(token));
  }

  /// Cancels the pending calls, and frees what this client has persisted. Closing again does nothing.
  void close() const;
  template <class Token = boost::asio::deferred_t>
  auto async_close(Token&& token = {}) const {
    return detail::initiate<>(&begin_close, std::forward<Token>(token), *this);
  }

 private:
  friend class detail::Connection;
  friend class detail::TaskCalls;

  explicit Client(std::shared_ptr<detail::Connection> connection) : connection_(std::move(connection)) {}

  static Client connect_local(const LocalCluster& cluster);
  static void begin_connect(const detail::Handler<Client>& handler, const ClientOptions& options);
  static void begin_wait_for_workers(const detail::Handler<>& handler, const Client& client, int count,
                                     const WaitOptions& options);
  static void begin_connect_local(const detail::Handler<Client>& handler, const LocalCluster& cluster);
  static void begin_compute(const detail::Handler<HostArray>& handler, const Client& client, const Array& array,
                            const ComputeOptions& options);
  static void begin_compute_frame(const detail::Handler<HostFrame>& handler, const Client& client,
                                  const DataFrame& frame, const ComputeOptions& options);
  void compute_into_tensor(const Array& array, const detail::Tensor& tensor, const ComputeOptions& options) const;
  static void begin_compute_into(const detail::Handler<>& handler, const Client& client, const Array& array,
                                 const detail::Tensor& tensor, const ComputeOptions& options);
  static void begin_open_npy(const detail::Handler<Array>& handler, const Client& client,
                             const std::filesystem::path& path, const ArrayOptions& options);
  static void begin_to_npy(const detail::Handler<>& handler, const Client& client, const Array& array,
                           const std::filesystem::path& path, const ComputeOptions& options);
  static void begin_persist(const detail::Handler<Array>& handler, const Client& client, const Array& array,
                            const ComputeOptions& options);
  static void begin_persist_frame(const detail::Handler<DataFrame>& handler, const Client& client,
                                  const DataFrame& frame, const ComputeOptions& options);
  static void begin_start_persist(const detail::Handler<Array>& handler, const Client& client, const Array& array,
                                  const ComputeOptions& options);
  static void begin_evaluate(const detail::Handler<Evaluated>& handler, const Client& client,
                             const std::vector<Array>& keep, const std::vector<Array>& fetch,
                             const ComputeOptions& options);
  static void begin_explain(const detail::Handler<Explanation>& handler, const Client& client, const Array& array);
  static void begin_start_trace(const detail::Handler<>& handler, const Client& client);
  static void begin_stop_trace(const detail::Handler<>& handler, const Client& client,
                               const std::filesystem::path& path);
  static void begin_info(const detail::Handler<ClusterInfo>& handler, const Client& client);
  static void begin_who_has(const detail::Handler<std::vector<std::string>>& handler, const Client& client,
                            const Array& persisted);
  static void begin_rebalance(const detail::Handler<>& handler, const Client& client, const Array& persisted);
  static void begin_close(const detail::Handler<>& handler, const Client& client);

  std::shared_ptr<detail::Connection> connection_;
};

}  // namespace shoal
