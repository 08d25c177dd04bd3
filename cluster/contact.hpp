#pragma once

#include <shoal/cluster_options.hpp>

namespace shoal {

// What it takes to reach a cluster.
struct Contact {
  std::string address{};
  std::string token{};
  ClusterOptions transports{};  // only the protocol, the enable_ switches and ucx_net_devices count
};

// 128 random bits in hex. It reaches workers through SHOAL_TOKEN, since anyone can read a command line.
std::string new_token();

}  // namespace shoal
