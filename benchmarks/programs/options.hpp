#pragma once

#include <shoal/cluster_info.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace programs {

/// A program at a size.
struct Case {
  std::string program;
  std::string size;
  int divisor = 1;  ///< Of the axes that vary with the size.
};

struct Options {
  std::vector<Case> cases;
  shoal::DeviceKind device = shoal::DeviceKind::cuda;
  double seconds = 0.1;
  unsigned case_limit_s = 0;  ///< A case that takes longer ends the process with SIGALRM. 0 is no limit.
  bool explain = false;
  std::filesystem::path trace_folder;  ///< Empty for no traces.
};

/// Throws `std::invalid_argument`, with the usage, for words that it does not understand.
Options parse_options(const std::vector<std::string>& words);

}  // namespace programs
