#include "cli/commands.hpp"
#include "cli/inspect_command.hpp"
#include "functions/registry.hpp"

int main(int argc, char** argv) {
  using namespace shoal::cli;
  shoal::allow_functions_in_program();
  return run_command_line(argc, argv, [](Command program) {
    add_cluster(program);
    add_scheduler(program);
    add_worker(program);
    add_launch(program);
    add_bench(program);
    add_doctor(program);
    add_inspect(program);
  });
}
