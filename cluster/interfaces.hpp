#pragma once

#include <string>
#include <vector>

namespace shoal {

struct Interface {
  std::string name;
  std::string host;  // its address; IPv4 if it has one
  bool loopback;
};

// Every usable address of the interfaces that are up, IPv4 first.
std::vector<Interface> live_interfaces();

// By name, or loopback for an empty one. Throws if it is absent or down.
Interface find_interface(const std::string& name);

// The one through which this machine reaches a cluster's address.
Interface interface_towards(const std::string& address);

}  // namespace shoal
