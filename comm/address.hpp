#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>

namespace shoal {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size_bytes = 0;

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
};

// Takes "ucx://host:port" or "host:port". An IPv6 host goes in brackets.
SocketAddress resolve(const std::string& address);

// Of an IPv4 or IPv6 address.
std::string numeric_host(const sockaddr& address);

std::string format_address(const std::string& host, std::uint16_t port);
std::string format_address(const sockaddr_storage& address);

}  // namespace shoal
