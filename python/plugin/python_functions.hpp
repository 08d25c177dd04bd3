// The two functions through which workers run Python. The package's native module gives them their bodies, once a
// worker's interpreter has imported it.
#pragma once

#include <shoal/function.hpp>

namespace shoal::python {

// All the bytes that are left of a value, which the package encodes and decodes itself.
struct Encoded {
  std::string bytes;
};
void write_input(detail::ValueWriter& out, const Encoded& value);
void read_input(detail::ValueReader& in, Encoded& value);

// `installation` is as interpreter.hpp describes it.
Encoded python_task(const std::string& installation, const Encoded& call);
void python_block(BlockContext& context, const std::string& installation, const Encoded& call);

// They are called with the GIL held.
struct Bodies {
  Encoded (*task)(const Encoded& call) = nullptr;
  void (*block)(BlockContext& context, const Encoded& call) = nullptr;
};
void set_bodies(Bodies given);

}  // namespace shoal::python
