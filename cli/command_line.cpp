#include "cli/command_line.hpp"

#include "core/base/fail.hpp"

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include <charconv>

namespace shoal::cli {

Command Command::subcommand(const std::string& name, const std::string& summary, const std::string& examples) const {
  auto* command = app_->add_subcommand(name, summary);
  command->footer(examples.empty() ? "" : "Examples:\n" + examples)->require_subcommand(1);
  return Command(*command);
}

void Command::text(const std::string& name, const std::string& kind, const std::string& help,
                   std::function<void(const std::string&)> take) const {
  const auto take_or_reject = [name, take = std::move(take)](const std::string& value) {
    try {
      take(value);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  auto* option = app_->add_option_function<std::string>(name, take_or_reject, help)->type_name(kind);
  option->required(option->get_positional());
  if (help.empty()) option->group("");
}

void Command::texts(const std::string& name, const std::string& kind, const std::string& help,
                    std::function<void(const std::string&)> take) const {
  text(name, kind, help, std::move(take));
  app_->get_option(name)->trigger_on_parse()->take_last();
}

void Command::number(const std::string& name, std::int64_t least, std::int64_t most, const std::string& help,
                     std::function<void(std::int64_t)> take) const {
  text(name, "N", help, [=, take = std::move(take)](const std::string& value) {
    std::int64_t parsed = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), parsed);
    if (error != std::errc() || end != value.data() + value.size() || parsed < least || parsed > most) {
      fail(Errc::invalid_argument, "{:?} is not a whole number from {} to {}", value, least, most);
    }
    take(parsed);
  });
}

void Command::duration(const std::string& name, const std::string& help, std::chrono::milliseconds& into) const {
  text(name, "TIME", help, [&into](const std::string& value) {
    static const std::map<std::string, double> units{{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 6e4}, {"h", 3.6e6}};
    double count = 0;
    const auto unit =
        units.find(CLI::detail::trim_copy(std::from_chars(value.data(), value.data() + value.size(), count).ptr));
    const auto ms = unit != units.end() ? count * unit->second : 0;
    if (std::isnan(ms) || ms < 1 || ms > 1e12)
      fail(Errc::invalid_argument, "{:?} is not a time; write it like 30s or 500ms", value);
    into = std::chrono::milliseconds(std::llround(ms));
  });
}

void Command::choice(const std::string& name, const std::vector<std::string>& choices, const std::string& help,
                     std::function<void(const std::string&)> take) const {
  text(name, fmt::to_string(fmt::join(choices, "|")), help, [=, take = std::move(take)](const std::string& value) {
    if (std::ranges::count(choices, value) == 0) {
      fail(Errc::invalid_argument, "{:?} is not one of {}", value, fmt::join(choices, ", "));
    }
    take(value);
  });
}

void Command::choices(const std::string& name, const std::vector<std::string>& choices, const std::string& help,
                      std::vector<std::string>& into) const {
  app_->add_option(name, into, help)->check(CLI::IsMember(choices))->option_text("...");
}

void Command::flag(const std::string& name, const std::string& help, bool& into) const {
  auto* option = app_->add_flag(name, into, help);
  if (help.empty()) option->group("");
}

void Command::toggle(const std::string& name, const std::string& what, std::optional<bool>& into) const {
  auto* enable = app_->add_flag_callback("--enable-" + name, [&into] { into = true; }, "Use " + what + ", or fail");
  app_->add_flag_callback("--disable-" + name, [&into] { into = false; }, "Do not use " + what)->excludes(enable);
}

bool Command::any_given_but(const std::vector<std::string>& names) const {
  return std::ranges::any_of(app_->parse_order(),
                             [&](const auto* option) { return std::ranges::count(names, option->get_name()) == 0; });
}

void Command::action(std::function<void()> run) const { app_->require_subcommand(0)->callback(std::move(run)); }

int run_command_line(int argc, char** argv, const std::function<void(Command)>& add_commands) {
  CLI::App app("An asynchronous task cluster for chunked GPU arrays.", "shoal");
  app.set_version_flag("--version", "shoal " SHOAL_VERSION);
  app.footer(
      "Examples:\n"
      "  shoal cluster start --workers 2\n"
      "  shoal bench --cluster-file ~/.local/state/shoal/cluster.json\n"
      "  shoal cluster stop");
  app.require_subcommand(1);
  app.get_formatter()->enable_footer_formatting(false);
  try {
    add_commands(Command(app));
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::RequiredError&) {
    // A subcommand or a positional argument is missing. CLI11 would say just that, even of a misspelt command.
    if (const auto words = app.remaining(true); !words.empty())
      fmt::print(stderr, "shoal: {:?} is not a command\n\n", words[0]);
    fmt::print(stderr, "{}", app.help());
    return 2;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "shoal: {}\n", error.what());
    return 1;
  }
}

}  // namespace shoal::cli
