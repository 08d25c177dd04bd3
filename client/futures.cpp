#include "client/futures_link.hpp"

namespace shoal::detail {

class Futures {};

std::shared_ptr<Futures> make_futures(Session& /*session*/) { return std::make_shared<Futures>(); }

bool deliver(Futures& /*futures*/, LinkId /*link*/, bool /*from_scheduler*/, const Message& message) {
  return std::holds_alternative<msg::Tasks>(message);
}

void worker_cut_off(Futures& /*futures*/, WorkerId /*worker*/) {}

void break_off(Futures& /*futures*/, const Error& /*reason*/) {}

}  // namespace shoal::detail
