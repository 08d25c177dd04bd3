#pragma once

#include "core/os/awaited.hpp"

#include <type_traits>

namespace shoal::python {

// Does blocking work without the GIL. A signal whose handler raises, as that of Ctrl-C does, cancels shoal's calls
// within it, and the handler's exception is thrown.
void without_gil(const std::function<void()>& work);

template <class Work>
auto waiting(const Work& work) {
  if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
    without_gil(std::cref(work));
  } else {
    std::optional<std::invoke_result_t<Work>> result;
    without_gil([&] { result.emplace(work()); });
    return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): or it has thrown
  }
}

}  // namespace shoal::python
