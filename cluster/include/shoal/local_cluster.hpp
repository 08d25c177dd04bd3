#pragma once

#include <shoal/async.hpp>
#include <shoal/cluster_options.hpp>

#include <memory>

namespace shoal {

namespace detail {
class RunningCluster;
}

/// A scheduler on a thread of this program, and a process for each worker. It stops with its last handle, and its
/// workers never outlive the program.
class [[nodiscard]] LocalCluster {
 public:
  /// An empty handle. Using it throws.
  LocalCluster() noexcept = default;
  LocalCluster(const LocalCluster&) = default;
  LocalCluster(LocalCluster&&) noexcept = default;
  LocalCluster& operator=(const LocalCluster&) & = default;
  LocalCluster& operator=(LocalCluster&&) & noexcept = default;
  ~LocalCluster() = default;

  /// Returns when every worker is ready.
  static LocalCluster start(const ClusterOptions& options = {});
  template <class Token = boost::asio::deferred_t>
  static auto async_start(ClusterOptions options = {}, Token&& token = {}) {
    return detail::initiate<LocalCluster>(&begin_start, std::forward<Token>(token), std::move(options));
  }
  template <detail::TokenBeside<ClusterOptions> Token>
  static auto async_start(Token&& token) {
    return async_start({}, std::forward<Token>(token));
  }

  /// The scheduler's, as "ucx://host:port".
  std::string address() const;
  /// For a browser, with a token that allows only looking. Empty unless the options gave a dashboard_address.
  std::string dashboard_link() const;

  /// Stops the scheduler and the workers, in a bounded time. Pending calls fail. Closing again does nothing.
  void close() const;
  template <class Token = boost::asio::deferred_t>
  auto async_close(Token&& token = {}) const {
    return detail::initiate<>(&begin_close, std::forward<Token>(token), *this);
  }

 private:
  friend class detail::RunningCluster;

  explicit LocalCluster(std::shared_ptr<detail::RunningCluster> running) : running_(std::move(running)) {}

  static void begin_start(const detail::Handler<LocalCluster>& handler, const ClusterOptions& options);
  static void begin_close(const detail::Handler<>& handler, const LocalCluster& cluster);

  std::shared_ptr<detail::RunningCluster> running_;
};

}  // namespace shoal
