// Persisting without waiting for the work.
#include "client/arrays/computation.hpp"
#include "client/arrays/persisted.hpp"
#include "client/calling.hpp"

namespace shoal {
namespace {

using detail::Handler;

// One call of start_persist, from its lowering until it is on its way.
class Step {
 public:
  Step(detail::Session& main, const Array& array, const ComputeOptions& options)
      : call_(std::make_shared<Computation>(main, Arrays{array}, Arrays{}, options)),
        limit_(main.step_limit()),
        input_(expression_of(array)) {
    const auto& session = address(*call_, main);
    mailbox_ = session.mailbox();
    cluster_ = session.cluster();
    call_->disown();
  }

  using Done = std::function<void(const std::exception_ptr& error, Array persisted)>;

  // Once it has been admitted, only an array with guards has a wait left to cancel.
  std::function<void()> canceller_for(const std::shared_ptr<Done>& done) const {
    return [weak = std::weak_ptr(done), limit = limit_, request = request(), mailbox = mailbox_,
            is_cut_short = is_cut_short_, has_guards = input_->has_guards] {
      if (const auto waiting = weak.lock(); waiting && limit->withdraw(request)) return (*waiting)(cancelled(), {});
      *is_cut_short = has_guards;
      if (has_guards) canceller(mailbox, request)();
    };
  }

  void enter(const std::shared_ptr<Done>& done) const {
    limit_->enter(request(), [step = *this, done] {
      step.begin([done, is_cut_short = step.is_cut_short_](Array persisted) {
        *is_cut_short ? (*done)(cancelled(), {}) : (*done)(nullptr, std::move(persisted));
      });
    });
  }

 private:
  static std::exception_ptr cancelled() {
    return std::make_exception_ptr(Error(Errc::cancelled, "the call was cancelled"));
  }
  RequestId request() const { return call_->request; }

  // Once the limit has admitted it. Only the client sees a guard fail, and by then a later step could have used the
  // values, so an array with guards is handed out only when it has been made.
  void begin(const std::function<void(Array)>& hand_out) const {
    const auto outcome = std::make_shared<std::promise<void>>();
    const auto made = outcome->get_future().share();
    const auto finish = [hand_out, made, mailbox = mailbox_, cluster = cluster_, dtype = input_->dtype,
                         grid = input_->shared_grid, request = request()] {
      const ChunkRange chunks{request, 0, static_cast<std::uint64_t>(chunk_count(*grid))};
      hand_out(persisted_array(mailbox, cluster, dtype, *grid, chunks, made));
    };
    call_->ended = [outcome, limit = limit_, late = input_->has_guards ? std::function(finish) : nullptr](
                       Call&, std::exception_ptr error) {
      error ? outcome->set_exception(error) : outcome->set_value();
      if (late) late();
      limit->leave();
    };
    detail::Session::begin(*mailbox_, call_);
    if (!input_->has_guards) finish();
  }

  std::shared_ptr<std::atomic<bool>> is_cut_short_ = std::make_shared<std::atomic<bool>>();
  std::shared_ptr<Computation> call_;
  std::shared_ptr<StepLimit> limit_;
  Expr input_;
  std::shared_ptr<Mailbox> mailbox_;
  std::uint64_t cluster_;
};

Array start_step(const Client& client, const Array& array, const ComputeOptions& options, const std::stop_token& stop) {
  const auto session = detail::Connection::of(client).session(stop, options.timeout);
  ClusterRuns runs(*session, stop, options);
  const auto ready = runs.resolved({array})[0];
  const Step step(*session, ready, runs.options_left());
  const auto result = std::make_shared<std::promise<Array>>();
  const auto done = std::make_shared<Step::Done>([result](const std::exception_ptr& error, Array persisted) {
    error ? result->set_exception(error) : result->set_value(std::move(persisted));
  });
  step.enter(done);
  const std::stop_callback on_stop(stop, step.canceller_for(done));
  return result->get_future().get();
}

}  // namespace

Array Client::start_persist(const Array& array, const ComputeOptions& options) const {
  return start_step(*this, array, options, {});
}

void Client::begin_start_persist(const Handler<Array>& handler, const Client& client, const Array& array,
                                 const ComputeOptions& options) {
  std::optional<Step> step;
  try {
    auto& connection = detail::Connection::of(client);
    if (connection.must_reconnect() || expression_of(array)->has_deferred) {
      return complete_in_background(
          handler, [=](const std::stop_token& stop) { return start_step(client, array, options, stop); });
    }
    step.emplace(*connection.latest_session(), array, options);
  } catch (...) {
    return handler->complete(std::current_exception(), {});
  }
  const auto done = std::make_shared<Step::Done>(
      [handler](const std::exception_ptr& error, Array persisted) { handler->complete(error, std::move(persisted)); });
  handler->on_cancel(step->canceller_for(done));
  step->enter(done);
}

}  // namespace shoal
