#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace shoal::cli {

// The part of CLI11 that the commands use. Its header is slow to compile, so only one file includes it.
// An option with empty help is hidden. A callback may throw Error to reject a value.
class Command {
 public:
  explicit Command(CLI::App& app) : app_(&app) {}

  Command subcommand(const std::string& name, const std::string& summary, const std::string& examples = {}) const;

  // `kind` stands for the value in the help, as in PATH.
  void text(const std::string& name, const std::string& kind, const std::string& help,
            std::function<void(const std::string&)> take) const;
  // It may be given several times.
  void texts(const std::string& name, const std::string& kind, const std::string& help,
             std::function<void(const std::string&)> take) const;
  void number(const std::string& name, std::int64_t least, std::int64_t most, const std::string& help,
              std::function<void(std::int64_t)> take) const;
  // As in 30s, 500ms or 2m; seconds without a unit.
  void duration(const std::string& name, const std::string& help, std::chrono::milliseconds& into) const;
  void choice(const std::string& name, const std::vector<std::string>& choices, const std::string& help,
              std::function<void(const std::string&)> take) const;
  // Any number of positional choices.
  void choices(const std::string& name, const std::vector<std::string>& choices, const std::string& help,
               std::vector<std::string>& into) const;
  void flag(const std::string& name, const std::string& help, bool& into) const;
  // --enable-<name> and --disable-<name>.
  void toggle(const std::string& name, const std::string& what, std::optional<bool>& into) const;

  // Whether the command line has set any option but those named.
  bool any_given_but(const std::vector<std::string>& names) const;

  // What the command does. Without this it needs a subcommand.
  void action(std::function<void()> run) const;

 private:
  CLI::App* app_;
};

// Builds the program's commands, runs the one chosen, and returns the exit status.
int run_command_line(int argc, char** argv, const std::function<void(Command)>& add_commands);

}  // namespace shoal::cli
