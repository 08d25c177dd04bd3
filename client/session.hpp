#pragma once

#include "array/lower/capacity.hpp"
#include "array/lower/outline_cache.hpp"
#include "client/arrays/result_pool.hpp"
#include "client/arrays/step_limit.hpp"
#include "client/arrays/uploads.hpp"
#include "client/call.hpp"
#include "client/futures/futures_link.hpp"
#include "client/mailbox.hpp"
#include "cluster/contact.hpp"
#include "comm/links/peers.hpp"

#include <atomic>
#include <condition_variable>
#include <thread>

namespace shoal {

class Client;
class ClientDevice;

namespace detail {

// A client's links, its thread, and its calls in flight.
class Session {
 public:
  // Returns when the scheduler has welcomed it. A scheduler that is later silent for `timeout` is lost.
  Session(const Contact& contact, std::chrono::milliseconds timeout, const std::stop_token& stop,
          std::shared_ptr<ClientDevice> gpu = {});
  ~Session();

  // From any thread.

  std::uint64_t cluster() const { return cluster_; }
  RequestId next_request() { return next_request_++; }
  const std::shared_ptr<Mailbox>& mailbox() const { return mailbox_; }
  const std::shared_ptr<Futures>& futures() const { return futures_; }
  ResultPool& results() const { return *results_; }
  const std::shared_ptr<StepLimit>& step_limit() const { return step_limit_; }
  OutlineCache& outlines() { return outlines_; }
  Capacity capacity() const { return {worker_count_, least_memory_bytes_}; }
  // Itself, or a second connection that can reach the GPU's memory. UCX must know of a GPU from its start, and a
  // client should not open one unasked.
  Session& reaching(std::optional<int> gpu);
  // Why it is no longer connected.
  std::optional<Error> loss();
  static void begin(Mailbox& mailbox, const std::shared_ptr<Call>& call);
  void close();
  // Once it is closed. See Mailbox::supersede.
  void supersede(const Error& cause);

  // On the session's thread.

  Network& network() { return network_; }
  Peers& peers() { return peers_; }
  void tell_scheduler(const Message& message) { network_.send(scheduler_, message); }
  Uploads& uploads() { return uploads_; }
  void start(const std::shared_ptr<Call>& call);
  bool pending(RequestId request) const { return calls_.contains(request); }
  // These do nothing to a call that has ended. A failure also undoes the call's work on the cluster.
  void finish(RequestId request) { end(request, nullptr); }
  void fail(RequestId request, const Error& error);

 private:
  void end(RequestId request, std::exception_ptr error);
  void on_message(LinkId link, Message message);
  void on_scheduler_message(Message message);
  void note_capacity();
  void on_lost(LinkId link, const Error& reason);
  // Fails every call, and those to come.
  void break_off(const Error& reason);
  std::vector<std::shared_ptr<Call>> calls() const;

  Contact contact_;
  std::chrono::milliseconds timeout_;
  std::shared_ptr<ClientDevice> gpu_;
  Network network_;
  Peers peers_;
  Uploads uploads_;
  std::shared_ptr<Mailbox> mailbox_;
  std::shared_ptr<Futures> futures_;
  std::shared_ptr<ResultPool> results_ = std::make_shared<ResultPool>();
  std::shared_ptr<StepLimit> step_limit_ = std::make_shared<StepLimit>();
  OutlineCache outlines_;
  std::atomic<std::int64_t> worker_count_ = Capacity().workers;
  std::atomic<std::int64_t> least_memory_bytes_ = 64 << 20;  // so that an early call fits whatever worker comes
  LinkId scheduler_ = 0;
  std::atomic<RequestId> next_request_ = 0;
  std::map<RequestId, std::shared_ptr<Call>> calls_;

  std::mutex joining_;  // for other threads' look at these two
  std::condition_variable_any changed_;
  std::uint64_t cluster_ = 0;
  std::optional<Error> broken_;

  std::mutex closing_;
  bool closed_ = false;
  std::map<int, std::unique_ptr<Session>> beside_;
  std::thread thread_;
};

}  // namespace detail
}  // namespace shoal
