#include "comm/ucx_settings.hpp"

#include <unistd.h>

#include <string_view>

namespace shoal {

UcxSettings settings_in_force(UcxSettings chosen) {
  chosen.merge(UcxSettings{
      {"TLS", "tcp,sm"},
      // UCX's TCP transport listens on every device that it may use.
      {"NET_DEVICES", "lo"},
      {"SOCKADDR_TLS_PRIORITY", "tcp"},
      // Without it, asking to hear of a peer's failure rules shared memory out.
      {"MM_ERROR_HANDLING", "y"},
      // Three to five times the bandwidth of the 8 kB default.
      {"TCP_TX_SEG_SIZE", "1M"},
      {"TCP_RX_SEG_SIZE", "1M"},
      // With these, UCX weighs all its protocols three times as often for each new kind of link, and asks the kernel
      // about the network device every time. The copy that they save on a tiny message cannot be measured.
      {"PROTOS", "^am/egr/short*"},
      // Lets a cluster restart at once on a fixed port.
      {"CM_REUSEADDR", "y"},
  });
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable(*entry);
    const auto equals = variable.find('=');
    if (variable.starts_with("UCX_") && equals != std::string_view::npos) {
      chosen[std::string(variable.substr(4, equals - 4))] = variable.substr(equals + 1);
    }
  }
  return chosen;
}

}  // namespace shoal
