#include "client/mailbox.hpp"

#include "comm/links/network.hpp"
#include "core/base/fail.hpp"

namespace shoal {

bool Mailbox::post(Letter letter, bool last) {
  if (is_inherited()) return false;
  const std::scoped_lock lock(mutex_);
  if (network_ == nullptr) return false;
  network_->post([&session = session_, letter = std::move(letter)] { letter(session); });
  if (last) network_ = nullptr;
  return true;
}

void Mailbox::supersede(const Error& cause) {
  superseded_for_ = cause;
  is_superseded_ = true;
}

void Mailbox::require_current(std::string_view what) const {
  if (is_superseded_)
    fail(Errc::data_lost, "{} is gone: the client {}, and has reconnected", what, superseded_for_->what());
}

}  // namespace shoal
