#pragma once

#include <exception>
#include <functional>
#include <memory>

namespace shoal::detail {

// A user's completion handler as the library sees it. No Asio type crosses into the library, so a program may use
// another version of Boost.
template <class... Result>
class Completion {
 public:
  virtual ~Completion() = default;

  // Before the operation starts. `cancel` runs on whichever thread the user cancels from.
  virtual void on_cancel(std::function<void()> cancel) = 0;
  // Once, from any thread.
  virtual void complete(std::exception_ptr error, Result... result) = 0;
};

template <class... Result>
using Handler = std::shared_ptr<Completion<Result...>>;

}  // namespace shoal::detail
