#pragma once

#include "cli/command_line.hpp"

namespace shoal::cli {

void add_inspect(Command parent);

}  // namespace shoal::cli
