#include "client/arrays/start_persist.hpp"

#include "client/arrays/computation.hpp"
#include "client/arrays/persisted.hpp"
#include "client/calling.hpp"

#include <algorithm>

namespace shoal {
namespace {

using detail::Handler;

// One call of start_persist, from its lowering until it is on its way.
class Step {
 public:
  Step(detail::Session& main, const Arrays& arrays, const ComputeOptions& options)
      : call_(std::make_shared<Computation>(main, arrays, Arrays{}, options)),
        limit_(main.step_limit()),
        has_guards_(std::ranges::any_of(arrays, &Expression::has_guards, expression_of)) {
    for (const auto& array : arrays) results_.emplace_back(array.dtype(), expression_of(array)->shared_grid);
    const auto& session = address(*call_, main);
    mailbox_ = session.mailbox();
    cluster_ = session.cluster();
    call_->disown();
  }

  using Done = std::function<void(const std::exception_ptr& error, Arrays persisted)>;

  // Once it has been admitted, only an array with guards has a wait left to cancel.
  std::function<void()> canceller_for(const std::shared_ptr<Done>& done) const {
    return [weak = std::weak_ptr(done), limit = limit_, request = request(), mailbox = mailbox_,
            is_cut_short = is_cut_short_, has_guards = has_guards_] {
      if (const auto waiting = weak.lock(); waiting && limit->withdraw(request)) return (*waiting)(cancelled(), {});
      *is_cut_short = has_guards;
      if (has_guards) canceller(mailbox, request)();
    };
  }

  void enter(const std::shared_ptr<Done>& done) const {
    limit_->enter(request(), [step = *this, done] {
      step.begin([done, is_cut_short = step.is_cut_short_](Arrays persisted) {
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
  void begin(const std::function<void(Arrays)>& hand_out) const {
    const auto outcome = std::make_shared<std::promise<void>>();
    const auto made = outcome->get_future().share();
    const auto finish = [hand_out, made, mailbox = mailbox_, cluster = cluster_, results = results_,
                         request = request()] {
      Arrays arrays;
      for (std::uint64_t first = 0; const auto& [dtype, grid] : results) {
        const auto count = static_cast<std::uint64_t>(chunk_count(*grid));
        arrays.push_back(persisted_array(mailbox, cluster, dtype, *grid,
                                         {request, std::exchange(first, first + count), count}, made));
      }
      hand_out(std::move(arrays));
    };
    call_->ended = [outcome, limit = limit_, late = has_guards_ ? std::function(finish) : nullptr](
                       Call&, std::exception_ptr error) {
      error ? outcome->set_exception(error) : outcome->set_value();
      if (late) late();
      limit->leave();
    };
    detail::Session::begin(*mailbox_, call_);
    if (!has_guards_) finish();
  }

  std::shared_ptr<std::atomic<bool>> is_cut_short_ = std::make_shared<std::atomic<bool>>();
  std::shared_ptr<Computation> call_;
  std::shared_ptr<StepLimit> limit_;
  bool has_guards_;
  std::vector<std::pair<DType, SharedGrid>> results_;
  std::shared_ptr<Mailbox> mailbox_;
  std::uint64_t cluster_;
};

}  // namespace

Arrays start_persisting(const Client& client, const Arrays& arrays, const ComputeOptions& options,
                        const std::stop_token& stop) {
  const auto session = detail::Connection::of(client).session(stop, options.timeout);
  ClusterRuns runs(*session, stop, options);
  const auto ready = runs.resolved(arrays);
  const Step step(*session, ready, runs.options_left());
  struct Outcome {
    Awaited end;
    std::exception_ptr error;
    Arrays persisted;
  };
  const auto outcome = std::make_shared<Outcome>();
  const auto done = std::make_shared<Step::Done>([outcome](const std::exception_ptr& error, Arrays persisted) {
    outcome->error = error;
    outcome->persisted = std::move(persisted);
    outcome->end.set();
  });
  step.enter(done);
  const auto cancel = step.canceller_for(done);
  const std::stop_callback on_stop(stop, cancel);
  outcome->end.wait(cancel);
  if (outcome->error) std::rethrow_exception(std::exchange(outcome->error, {}));
  return std::exchange(outcome->persisted, {});
}

Array Client::start_persist(const Array& array, const ComputeOptions& options) const {
  return start_persisting(*this, {array}, options)[0];
}

void Client::begin_start_persist(const Handler<Array>& handler, const Client& client, const Array& array,
                                 const ComputeOptions& options) {
  std::optional<Step> step;
  try {
    auto& connection = detail::Connection::of(client);
    if (connection.must_reconnect() || expression_of(array)->has_deferred) {
      return complete_in_background(
          handler, [=](const std::stop_token& stop) { return start_persisting(client, {array}, options, stop)[0]; });
    }
    step.emplace(*connection.latest_session(), Arrays{array}, options);
  } catch (...) {
    return handler->complete(std::current_exception(), {});
  }
  const auto done = std::make_shared<Step::Done>([handler](const std::exception_ptr& error, Arrays persisted) {
    handler->complete(error, error ? Array() : std::move(persisted[0]));
  });
  handler->on_cancel(step->canceller_for(done));
  step->enter(done);
}

}  // namespace shoal
