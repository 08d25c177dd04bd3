#pragma once

#include <shoal/named_only.hpp>

#include <chrono>
#include <filesystem>
#include <string>

namespace shoal {

/// Which cluster to connect to: that of a cluster file, or that at an address.
struct ClientOptions {
  SHOAL_NAMED_ONLY;
  /// By default $SHOAL_CLUSTER_FILE, or else the file that `shoal cluster start` writes for this user.
  std::filesystem::path cluster_file{};
  /// As "ucx://host:port".
  std::string address{};
  /// Goes with the address. By default $SHOAL_TOKEN.
  std::string token{};
  /// How long the scheduler may stay silent, while connecting and afterwards.
  std::chrono::milliseconds timeout{30'000};
  /// After the scheduler has been lost, each new call first tries to connect again, as these options say. What was in
  /// flight or persisted before stays lost.
  bool reconnect = false;
};

struct WaitOptions {
  SHOAL_NAMED_ONLY;
  /// After this the call fails with Errc::unavailable.
  std::chrono::milliseconds timeout{120'000};
};

}  // namespace shoal
