#include "comm/ucx_pause.hpp"

#include <ucs/async/async_fwd.h>

#include <sys/eventfd.h>

namespace shoal {

// The thread gets one event of ours, and stays in its handler.
UcxPause::UcxPause() : event_(eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK)) {
  const auto stay = [](int event, ucs_event_set_types_t, void* pause) {
    eventfd_t count = 0;
    if (eventfd_read(event, &count) != 0) return;
    static_cast<UcxPause*>(pause)->began_.release();
    static_cast<UcxPause*>(pause)->ended_.acquire();
    static_cast<UcxPause*>(pause)->has_left_ = true;
  };
  is_registered_ = event_ && ucs_async_set_event_handler(UCS_ASYNC_MODE_THREAD_MUTEX, event_.get(),
                                                         UCS_EVENT_SET_EVREAD, stay, this, nullptr) == UCS_OK;
  if (is_registered_) (void)began_.try_acquire_for(std::chrono::seconds(1));
}

UcxPause::~UcxPause() {
  ended_.release();
  if (is_registered_) ucs_async_remove_handler(event_.get(), 1);
  (void)has_left_.load();  // UCX has waited for the handler, but by means that a race detector cannot see
}

}  // namespace shoal
