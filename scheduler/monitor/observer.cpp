#include "scheduler/monitor/observer.hpp"

#include "comm/protocol/dispatch.hpp"
#include "core/base/unfinished_span.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace shoal {

void Observer::received(LinkId link, const Message& message, std::int64_t now_ns) {
  now_ns_ = now_ns;
  if (const auto* done = std::get_if<msg::RunDone>(&message)) {
    counts_.graphs_finished += tally_.part_done(link, done->run) ? 1 : 0;
  } else if (const auto* failed = std::get_if<msg::RunFailed>(&message)) {
    tally_.forget(failed->run);
  } else if (const auto* last_words = std::get_if<msg::Dismiss>(&message); last_words != nullptr && last_words->error) {
    if (workers_.contains(link)) lost(link, *last_words->error, now_ns);
  } else if (const auto* join = std::get_if<msg::WorkerJoin>(&message)) {
    workers_.try_emplace(link, Worker{.view = {.host = join->info.host, .device = join->info.device_name},
                                      .asked = round_,
                                      .answered = round_});
  } else if (std::holds_alternative<msg::ClientJoin>(message)) {
    clients_.try_emplace(link);
  } else if (const auto* cancel = std::get_if<msg::Cancel>(&message)) {
    const auto client = clients_.find(link);
    if (client != clients_.end() && client->second && client->second->request == cancel->request)
      client->second.reset();
  } else if (const auto* monitoring = std::get_if<msg::Monitor>(&message)) {
    if (clients_.contains(link)) answer(link, *monitoring);
    dispatch<monitor::WorkerToScheduler>(monitoring->body,
                                         [&](const monitor::Sample& sample) { take_sample(link, sample); });
    advance();
  }
}

void Observer::sent(LinkId link, const Message& message, std::int64_t now_ns) {
  now_ns_ = now_ns;
  if (const auto* plan = std::get_if<Plan>(&message)) {
    tally_.planned(link, *plan, now_ns);
  } else if (const auto* abort = std::get_if<msg::Abort>(&message)) {
    tally_.forget(abort->run);
  } else if (const auto* failed = std::get_if<msg::Failed>(&message)) {
    if (failed->error.code() != Errc::cancelled) note_error(failed->error.what());
  } else if (const auto* welcome = std::get_if<msg::Welcome>(&message); welcome != nullptr && workers_.contains(link)) {
    workers_.at(link).view.name = welcome->name;
    if (recording_) ++round_;
    advance();
  } else if (std::holds_alternative<msg::Dismiss>(message) && workers_.contains(link)) {
    workers_.at(link).dismissed = true;
  }
}

void Observer::lost(LinkId link, const Error& reason, std::int64_t now_ns) {
  now_ns_ = now_ns;
  clients_.erase(link);
  tally_.worker_lost(link);
  if (const auto gone = workers_.extract(link); gone && !gone.mapped().dismissed) {
    ++counts_.workers_lost;
    note_error(fmt::format("{} on {} was lost: {}", gone.mapped().view.name, gone.mapped().view.host, reason.what()));
  }
  advance();
}

void Observer::task_failed(const Error& error, std::int64_t now_ns) {
  now_ns_ = now_ns;
  if (error.code() != Errc::cancelled) note_error(error.what());
}

void Observer::tick(std::int64_t now_ns) {
  now_ns_ = now_ns;
  if (monitored_ && now_ns >= monitored_->to_ns) monitored_.reset();
  if (recording_) ++round_;
  advance();
}

void Observer::note_error(std::string text) {
  ++counts_.errors;
  if (text.size() > max_error_bytes) text = text.substr(0, max_error_bytes) + "...";
  const auto same = std::ranges::find(errors_, text, &Snapshot::Incident::text);
  const auto count = same != errors_.end() ? same->count + 1 : 1;
  if (same != errors_.end()) errors_.erase(same);
  errors_.push_back({now_ns_, std::move(text), count});
  if (errors_.size() > max_errors) errors_.pop_front();
}

void Observer::take_sample(LinkId link, monitor::Sample sample) {
  const auto found = workers_.find(link);
  if (found == workers_.end()) return;
  auto& worker = found->second;
  worker.answered = worker.asked;
  worker.view.load = sample.load;
  worker.view.traffic = sample.traffic;
  for (const auto left : sample.runs) tally_.heard(link, left);
  // The worker read its clock between the Poll and now. The least correction that fits is none on this machine.
  auto& behind_ns = worker.clock_behind_ns;
  behind_ns = std::clamp(behind_ns, worker.asked_ns - sample.clock_ns, now_ns_ - sample.clock_ns);
  worker.view.running.clear();
  for (const auto& span : sample.timeline.spans | std::views::filter(is_unfinished)) {
    worker.view.running.push_back({sample.timeline.names[span.name], span.activity, span.start_ns + behind_ns});
  }
  std::erase_if(sample.timeline.spans, is_unfinished);
  if (monitored_) unseen_.add(sample.timeline, behind_ns);
  for (auto& [client, trace] : clients_) {
    if (trace && trace->spans) trace->spans->add(sample.timeline, behind_ns);
  }
}

void Observer::after_polling(std::optional<std::int64_t> deadline_ns, std::function<void()> then) {
  waiters_.push_back({++round_, deadline_ns, std::move(then)});
}

void Observer::advance() {
  auto complete = round_;
  for (const auto& [link, worker] : workers_) complete = std::min(complete, worker.answered);
  for (auto& waiter : std::exchange(waiters_, {})) {
    const bool due = waiter.round <= complete || (waiter.deadline_ns && *waiter.deadline_ns <= now_ns_);
    due ? waiter.then() : waiters_.push_back(std::move(waiter));
  }

  const bool wanted =
      monitored_ || std::ranges::any_of(clients_, [](const auto& client) { return client.second.has_value(); });
  if (std::exchange(recording_, wanted) != wanted) ++round_;
  for (auto& [link, worker] : workers_) {
    if (worker.answered != worker.asked || worker.asked == round_) continue;
    worker.asked = round_;
    worker.asked_ns = now_ns_;
    scheduling_.send(link, msg::Monitor{.body = monitor::Poll{recording_}});
  }
}

}  // namespace shoal
