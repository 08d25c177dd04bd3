#pragma once

#include <map>
#include <string>

namespace shoal {

// UCX's variables, without the UCX_ prefix.
using UcxSettings = std::map<std::string, std::string>;

// shoal's defaults, overridden by `chosen`, overridden in turn by the user's UCX_* environment variables.
UcxSettings settings_in_force(UcxSettings chosen);

}  // namespace shoal
