#include "comm/queues.hpp"

#include "comm/address.hpp"
#include "comm/event_loop.hpp"
#include "core/log.hpp"

#include <algorithm>
#include <filesystem>

namespace shoal {
namespace {

bool comes_from(ucp_conn_request_h request, const std::string& host) {
  ucp_conn_request_attr_t caller{};
  caller.field_mask = UCP_CONN_REQUEST_ATTR_FIELD_CLIENT_ADDR;
  return ucp_conn_request_query(request, &caller) == UCS_OK &&
         numeric_host(reinterpret_cast<const sockaddr&>(caller.client_address)) == host;
}

}  // namespace

bool Queues::has_room_to_spare() {
  std::error_code unknown;
  return std::filesystem::space("/dev/shm", unknown).available >= std::uintmax_t{128} << 20;
}

Queues::Queues(UcxContext context, EventLoop& loop, ucp_am_recv_callback_t receive, void* argument)
    : context_(std::move(context)), loop_(loop), receive_(receive), argument_(argument), first_(open()) {}

Queues::~Queues() {
  for (const auto& queue : retired_) loop_.remove(*queue);
  loop_.remove(*first_);
}

std::unique_ptr<UcxWorker> Queues::open() {
  auto queue = std::make_unique<UcxWorker>(context_);
  ucp_am_handler_param_t parameters{};
  parameters.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                          UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
  parameters.flags = UCP_AM_FLAG_WHOLE_MSG | UCP_AM_FLAG_PERSISTENT_DATA;
  parameters.cb = receive_;
  parameters.arg = argument_;
  check_ucx(ucp_worker_set_am_recv_handler(queue->get(), &parameters), "receive active messages");
  loop_.add(*queue);
  return queue;
}

Queues::Handle Queues::make() try {
  return {open().release(), [this](UcxWorker* unused) {
            retired_.emplace_back(unused);
            if (!sweeping_) sweep_soon();
          }};
} catch (const std::exception& error) {
  logging::warning("some links must share a queue: {}", error.what());
  return nullptr;
}

Queues::Handle Queues::for_caller(ucp_conn_request_h request, const std::string& called_host) {
  if (!comes_from(request, called_host) || std::ranges::none_of(first_->resources(), has_queue_in_shared_memory))
    return first_;
  std::erase_if(for_callers_, [](const auto& queue) { return queue.expired(); });
  if (for_callers_.size() < max_for_callers && has_room_to_spare()) {
    if (auto fresh = make()) {
      for_callers_.emplace_back(fresh);
      return fresh;
    }
  }
  if (for_callers_.empty()) return first_;
  return std::ranges::min(for_callers_, {}, [](const auto& queue) { return queue.use_count(); }).lock();
}

void Queues::distrust(const UcxWorker& queue) {
  std::erase_if(for_callers_, [&](const auto& offered) { return offered.lock().get() == &queue; });
}

// Closing a link does not end at once a copy that is under way.
void Queues::sweep_soon() {
  sweeping_ = loop_.after(std::chrono::milliseconds(10), [this] {
    std::erase_if(retired_, [this](const auto& queue) {
      if (!queue->busy()) loop_.remove(*queue);
      return !queue->busy();
    });
    retired_.empty() ? sweeping_.reset() : sweep_soon();
  });
}

}  // namespace shoal
