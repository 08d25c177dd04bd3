#include "options.hpp"

#include "program.hpp"

#include <charconv>
#include <map>
#include <sstream>
#include <stdexcept>

namespace programs {
namespace {

constexpr auto usage = R"(usage: ordinary_programs [OPTION...]
  --programs NAME,...  programs or groups (default: tuned). all is the groups tuned and held-out, and library is
                       the groups routines, ill-conditioned and by-key
  --sizes SIZE,...     full, small, cpu, or a divisor of the full size (default: full,small on a GPU, and else cpu)
  --device cuda|cpu    (default: cuda)
  --seconds S          how long to repeat each case (default: 0.1)
  --case-limit S       end with SIGALRM if a case takes more than S whole seconds
  --explain            print each result's explanation on stderr
  --trace FOLDER       save a trace of each case, and print its kernels' times on stderr
  --skip N             leave out the first N cases)";

[[noreturn]] void refuse(const std::string& reason) { throw std::invalid_argument(reason + "\n" + usage); }

template <class T>
T number(const std::string& word, T least) {
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool is_valid = error == std::errc() && end == word.data() + word.size() && value >= least;
  if (!is_valid) refuse("'" + word + "' is not a valid value");
  return value;
}

std::vector<std::string> split(const std::string& list) {
  std::vector<std::string> words;
  std::istringstream stream(list);
  for (std::string word; std::getline(stream, word, ',');) words.push_back(word);
  return words;
}

std::vector<std::string> names_in(const std::string& choice) {
  std::vector<std::string> names;
  for (const auto& group : groups(1)) {
    for (const auto& program : group.programs) {
      if (choice == group.set || choice == group.name || choice == program.name) names.push_back(program.name);
    }
  }
  if (names.empty()) refuse("there is no program '" + choice + "'");
  return names;
}

int divisor_of(const std::string& size) {
  const std::map<std::string, int> named{{"full", 1}, {"small", 64}, {"cpu", 32}};
  return named.contains(size) ? named.at(size) : number(size, 1);
}

}  // namespace

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  std::map<std::string, std::string> values{{"--programs", "tuned"}, {"--sizes", ""}, {"--device", "cuda"},
                                            {"--seconds", "0.1"},    {"--trace", ""}, {"--skip", "0"},
                                            {"--case-limit", "0"}};
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--explain") {
      options.explain = true;
      continue;
    }
    const auto option = values.find(*word);
    if (option == values.end()) refuse("there is no option '" + *word + "'");
    if (++word == words.end()) refuse(option->first + " needs a value");
    option->second = *word;
  }

  const bool on_gpu = values["--device"] == "cuda";
  if (!on_gpu && values["--device"] != "cpu") refuse("there is no device '" + values["--device"] + "'");
  options.device = on_gpu ? shoal::DeviceKind::cuda : shoal::DeviceKind::cpu;
  options.seconds = number(values["--seconds"], 0.0);
  options.case_limit_s = number(values["--case-limit"], 0U);
  options.trace_folder = values["--trace"];
  if (values["--sizes"].empty()) values["--sizes"] = on_gpu ? "full,small" : "cpu";

  auto to_skip = number(values["--skip"], 0);
  for (const auto& size : split(values["--sizes"])) {
    for (const auto& choice : split(values["--programs"])) {
      for (const auto& name : names_in(choice)) {
        if (to_skip-- <= 0) options.cases.push_back({name, size, divisor_of(size)});
      }
    }
  }
  return options;
}

}  // namespace programs
