#pragma once

#include "cli/command_line.hpp"

// Each adds a subcommand, which throws Error to fail.
namespace shoal::cli {

void add_bench(Command parent);
void add_cluster(Command parent);
void add_doctor(Command parent);
void add_launch(Command parent);
void add_scheduler(Command parent);
void add_worker(Command parent);

}  // namespace shoal::cli
