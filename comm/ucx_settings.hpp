#pragma once

#include <map>
#include <string>
#include <vector>

namespace shoal {

// UCX's variables, without the UCX_ prefix.
using UcxSettings = std::map<std::string, std::string>;

// shoal's defaults, overridden by `chosen`, overridden in turn by the user's UCX_* environment variables.
UcxSettings settings_in_force(UcxSettings chosen);

std::string ucx_version();

// Everything that UCX could use here, as "transport/device". Opens no socket.
std::vector<std::string> ucx_resources();

}  // namespace shoal
