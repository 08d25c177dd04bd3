// The bodies of the functions through which a worker runs Python.
#include "python/native/conversions.hpp"
#include "python/plugin/python_functions.hpp"

#include <complex>

namespace shoal::python {
namespace {

// They take the encoded call, and give bytes or None if all is well, and else the text of the failure.
nb::handle run_task;
nb::handle run_block;

nb::object outcome_of(nb::handle body, const Encoded& call, auto&&... more) {
  nb::object outcome;
  try {
    outcome = body(nb::bytes(call.bytes.data(), call.bytes.size()), more...);
  } catch (const nb::python_error& error) {
    throw Error(Errc::task_failed, error.what());
  }
  if (PyUnicode_Check(outcome.ptr())) throw Error(Errc::task_failed, from<std::string>(outcome));
  return outcome;
}

// As (address, shape, dtype, offset).
nb::tuple described(const Block& block) {
  const auto* data = visit_dtype(block.dtype(), [&]<class T>(T) -> const void* {
    if constexpr (math::is_built_in<T>) {
      return block.data<T>();
    } else if constexpr (math::is_complex_type<T>) {
      return block.data<std::complex<typename T::Part>>();
    } else {
      return block.data<std::conditional_t<std::is_same_v<T, math::Half>, Float16, BFloat16>>();
    }
  });
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(data), to_python(block.shape()), to_python(block.dtype()),
                        to_python(block.offset()));
}

void block_body(BlockContext& context, const Encoded& call) {
  nb::list inputs;
  nb::list outputs;
  for (int i = 0; i < context.input_count(); ++i) inputs.append(described(context.input(i)));
  for (int i = 0; i < context.output_count(); ++i) outputs.append(described(context.output(i)));
  const auto stream =
      context.device() == DeviceKind::cuda ? nb::cast(reinterpret_cast<std::uintptr_t>(context.stream())) : nb::none();
  outcome_of(run_block, call, inputs, outputs, stream);
}

}  // namespace

void add_worker(nb::module_& module) {
  module.def("serve", [](nb::object task, nb::object block) {
    run_task = task.release();
    run_block = block.release();
    set_bodies(
        {[](const Encoded& call) { return Encoded{from<std::string>(outcome_of(run_task, call))}; }, block_body});
  });
  // A NumPy array over a block's memory.
  define(
      module, "block_at", +[](std::uint64_t address, const Shape& shape, DType dtype) {
        return numpy_array(reinterpret_cast<void*>(address), shape, dtype, {});  // NOLINT(performance-no-int-to-ptr)
      });
  module.def("stop_requested", [] { return this_task().stop_requested(); });
}

}  // namespace shoal::python
