#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace shoal {

/// The kind of a failure. The message of an `Error` gives its cause.
enum class Errc {
  invalid_argument,
  unavailable,
  permission_denied,
  version_mismatch,
  connection_lost,
  task_failed,
  out_of_memory,
  data_lost,
  cancelled,
  io,
};

/// The enumerator's own name, such as "data_lost".
std::string_view to_string(Errc code);

/// The one exception that shoal throws.
class Error : public std::runtime_error {
 public:
  Error(Errc code, const std::string& message) : std::runtime_error(message), code_(code) {}

  Errc code() const noexcept { return code_; }

 private:
  Errc code_;
};

}  // namespace shoal
