#include "comm/ucx_worker.hpp"

#include "comm/address.hpp"
#include "comm/before_ucx.hpp"
#include "comm/ucx_pause.hpp"
#include "core/fail.hpp"
#include "core/log.hpp"
#include "core/system.hpp"

#include <ucs/debug/debug.h>
#include <ucs/debug/log_def.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <sstream>
#include <utility>

namespace shoal {
namespace {

// UCX prints to the program's stdout, also about failures that shoal reports in its own words.
ucs_log_func_rc_t forward_log(const char* /*file*/, unsigned /*line*/, const char* /*function*/, ucs_log_level_t level,
                              const ucs_log_component_config_t* /*component*/, const char* format, va_list arguments) {
  if (level == UCS_LOG_LEVEL_FATAL || level > UCS_LOG_LEVEL_WARN) return UCS_LOG_FUNC_RC_CONTINUE;
  std::array<char, 1024> line{};
  std::vsnprintf(line.data(), line.size(), format, arguments);
  logging::info("UCX: {}", line.data());
  return UCS_LOG_FUNC_RC_STOP;
}

[[gnu::constructor]] void after_ucx_has_loaded() {
  restore_environment();
  // UCX takes SIGHUP over, to switch debug output on. The signal is the program's.
  if (!environment_variable("UCX_DEBUG_SIGNO")) ucs_debug_disable_signal(SIGHUP);
}

std::vector<std::string> resources_of(ucp_context_h context) {
  // UCP has no query for these, only a report with a line "#  resource 0 : md 0 dev 0 flags -- tcp/lo" for each.
  char* text = nullptr;
  std::size_t size = 0;
  auto* stream = open_memstream(&text, &size);
  if (stream == nullptr) throw std::bad_alloc();
  ucp_context_print_info(context, stream);
  std::fclose(stream);
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);

  std::vector<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" resource ") != std::string::npos) found.push_back(line.substr(line.rfind(' ') + 1));
  }
  return found;
}

}  // namespace

UcxContext open_ucx(const UcxSettings& settings) {
  [[maybe_unused]] static const bool forwarding = [] {
    if (!environment_variable("UCX_LOG_LEVEL")) ucs_log_push_handler(forward_log);
    return true;
  }();
  ucp_config_t* config = nullptr;
  check_ucx(ucp_config_read(nullptr, nullptr, &config), "read its UCX_* variables");
  const std::unique_ptr<ucp_config_t, decltype(&ucp_config_release)> owner(config, ucp_config_release);
  for (const auto& [name, value] : settings) {
    if (environment_variable("UCX_" + name)) continue;
    check_ucx(ucp_config_modify(config, name.c_str(), value.c_str()), fmt::format("set {}={}", name, value));
  }
  ucp_params_t parameters{};
  parameters.field_mask = UCP_PARAM_FIELD_FEATURES;
  parameters.features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP;
  ucp_context_h context = nullptr;
  check_ucx(ucp_init(&parameters, config, &context),
            fmt::format("start with TLS={} and NET_DEVICES={}", settings.at("TLS"), settings.at("NET_DEVICES")));
  return {context, ucp_cleanup};
}

std::string ucx_version() { return ucp_get_version_string(); }

std::vector<std::string> ucx_resources() {
  return resources_of(open_ucx(settings_in_force({{"TLS", "all"}, {"NET_DEVICES", "all"}})).get());
}

void check_ucx(ucs_status_t status, const std::string& doing) {
  if (status != UCS_OK) fail(Errc::unavailable, "UCX cannot {}: {}", doing, ucs_status_string(status));
}

bool has_queue_in_shared_memory(const std::string& transport) {
  return transport.starts_with("posix") || transport.starts_with("sysv");
}

UcxWorker::UcxWorker(UcxContext context) : context_(std::move(context)) {
  ucp_worker_params_t parameters{};
  parameters.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  parameters.thread_mode = UCS_THREAD_MODE_SERIALIZED;  // one thread makes it, another runs it
  ucp_worker_h worker = nullptr;
  check_ucx(ucp_worker_create(context_.get(), &parameters, &worker), "create a worker");
  worker_.reset(worker);
}

// A socket that the listener has accepted stays open until the worker goes. If its request were read in between, UCX
// would hand that to the freed listener.
UcxWorker::~UcxWorker() {
  if (!listener_) return;
  const UcxPause pause;
  listener_.reset();
  worker_.reset();
}

std::string UcxWorker::listen(const std::string& address, std::function<void(ucp_conn_request_h)> accept) {
  accept_ = std::move(accept);
  const auto resolved = resolve(address);
  ucp_listener_params_t parameters{};
  parameters.field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER;
  parameters.sockaddr = {resolved.get(), resolved.size_bytes};
  parameters.conn_handler = {
      [](ucp_conn_request_h request, void* worker) { static_cast<UcxWorker*>(worker)->accept_(request); }, this};
  ucp_listener_h listener = nullptr;
  const auto status = ucp_listener_create(get(), &parameters, &listener);
  if (status == UCS_ERR_BUSY) fail(Errc::unavailable, "cannot listen on {}: the port is in use", address);
  check_ucx(status, "listen on " + address);
  listener_.reset(listener);

  ucp_listener_attr_t attributes{};
  attributes.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR;
  check_ucx(ucp_listener_query(listener, &attributes), "tell its port");
  return format_address(attributes.sockaddr);
}

std::vector<std::string> UcxWorker::resources() const { return resources_of(context_.get()); }

bool UcxWorker::progress() {
  const bool quiet = ucp_worker_progress(get()) == 0;
  if (quiet) {
    for (auto& work : std::exchange(awaiting_quiet_, {})) defer(std::move(work));
  }
  const bool progressed = !quiet || !deferred_.empty();
  while (!deferred_.empty()) {
    const auto work = std::move(deferred_.front());
    deferred_.pop_front();
    work();
  }
  return progressed;
}

bool UcxWorker::arm() { return deferred_.empty() && ucp_worker_arm(get()) == UCS_OK; }

int UcxWorker::descriptor() const {
  int descriptor = -1;
  check_ucx(ucp_worker_get_efd(get(), &descriptor), "give a descriptor to wait on");
  return descriptor;
}

void UcxWorker::send(ucp_ep_h endpoint, const void* header, std::size_t header_bytes, const void* data,
                     std::size_t size_bytes, std::uint32_t flags, Done done) {
  auto parameters = begin(std::move(done));
  parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
  parameters.flags = flags | UCP_AM_SEND_FLAG_REPLY | UCP_AM_SEND_FLAG_COPY_HEADER;
  parameters.cb.send = finished;
  submitted(ucp_am_send_nbx(endpoint, 0, header, header_bytes, data, size_bytes, &parameters), parameters);
}

void UcxWorker::receive(void* arrival, void* data, std::size_t size_bytes, Done done) {
  auto parameters = begin(std::move(done));
  parameters.cb.recv_am = [](void* handle, ucs_status_t status, std::size_t, void* request) {
    finished(handle, status, request);
  };
  submitted(ucp_am_recv_data_nbx(get(), arrival, data, size_bytes, &parameters), parameters);
}

void UcxWorker::flush(ucp_ep_h endpoint, Done done) {
  auto parameters = begin(std::move(done));
  parameters.cb.send = finished;
  submitted(ucp_ep_flush_nbx(endpoint, &parameters), parameters);
}

void UcxWorker::close(ucp_ep_h endpoint, Done done) {
  auto parameters = begin(std::move(done));
  parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
  parameters.flags = UCP_EP_CLOSE_FLAG_FORCE;
  parameters.cb.send = finished;
  submitted(ucp_ep_close_nbx(endpoint, &parameters), parameters);
}

ucp_request_param_t UcxWorker::begin(Done done) {
  auto& request = requests_.emplace_front(Request{this, std::move(done)});
  request.self = requests_.begin();
  ucp_request_param_t parameters{};
  parameters.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
  parameters.user_data = &request;
  return parameters;
}

// An operation that ended at once gets no callback from UCX.
void UcxWorker::submitted(ucs_status_ptr_t outcome, const ucp_request_param_t& parameters) {
  if (!UCS_PTR_IS_PTR(outcome)) finished(nullptr, UCS_PTR_STATUS(outcome), parameters.user_data);
}

void UcxWorker::finished(void* handle, ucs_status_t status, void* request) {
  if (handle != nullptr) ucp_request_free(handle);
  auto* ended = static_cast<Request*>(request);
  ended->worker->defer([ended, status] {
    const auto done = std::move(ended->done);
    ended->worker->requests_.erase(ended->self);
    done(status);
  });
}

}  // namespace shoal
