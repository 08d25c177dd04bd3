#include "python/plugin/python_functions.hpp"

#include "core/base/fail.hpp"
#include "python/plugin/interpreter.hpp"

namespace shoal::python {
namespace {

Bodies bodies;  // guarded by the GIL

const Bodies& own_bodies() {
  if (bodies.task == nullptr)
    fail(Errc::version_mismatch, "the worker has loaded another installation of the shoal package; restart it");
  return bodies;
}

}  // namespace

void write_input(detail::ValueWriter& out, const Encoded& value) { out.bytes += value.bytes; }

void read_input(detail::ValueReader& in, Encoded& value) {
  value.bytes.resize(in.left_bytes());
  in.read(value.bytes.data(), value.bytes.size());
}

void set_bodies(Bodies given) { bodies = given; }

Encoded python_task(const std::string& installation, const Encoded& call) {
  const InPython inside(installation);
  return own_bodies().task(call);
}
SHOAL_FUNCTION(python_task);

void python_block(BlockContext& context, const std::string& installation, const Encoded& call) {
  const InPython inside(installation);
  own_bodies().block(context, call);
}
SHOAL_FUNCTION(python_block);

}  // namespace shoal::python
