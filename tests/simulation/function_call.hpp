// The simulated function of a future: it returns a hash of its arguments and its inputs.
#pragma once

#include "comm/protocol/task_messages.hpp"
#include "tests/simulation/tasks.hpp"

namespace shoal::simulation {

struct FunctionCall {
  std::uint64_t salt = 0;
  Temper temper = Temper::sound;
  bool large = false;      // so its value stays on a worker
  bool on_device = false;  // it holds its stored inputs and its result there at once

  static FunctionCall of(const std::string& arguments) {
    return {std::stoull(arguments.substr(3)), static_cast<Temper>(arguments[0]), arguments[1] != 0, arguments[2] != 0};
  }
  std::string arguments() const {
    return std::string{static_cast<char>(temper), static_cast<char>(large), static_cast<char>(on_device)} +
           std::to_string(salt);
  }

  Value value(Value joined_inputs) const {
    Value bytes(large ? tasks::max_inline_bytes + 1 : 16);
    Task{static_cast<std::int64_t>(salt)}.run(std::array{Bytes(joined_inputs)}, bytes, 0);
    return bytes;
  }
};

}  // namespace shoal::simulation
