#include "scheduler/scheduler_state.hpp"

#include "comm/protocol/dispatch.hpp"

namespace shoal {
namespace {

msg::PeerJoined introduction(WorkerId id, const Membership::Worker& worker) {
  return {id, worker.info.name, worker.info.address, worker.info.memory.limit_bytes.value_or(0)};
}

// The error of a function names its worker already.
Error naming(const std::string& worker, const Error& error) {
  const std::string_view text = error.what();
  const auto is_followed_by = [&](char next) { return text.find(worker + next) != std::string_view::npos; };
  return is_followed_by(':') || is_followed_by(' ') || is_followed_by(';')
             ? error
             : make_error(error.code(), "{}: {}", worker, text);
}

}  // namespace

SchedulerState::SchedulerState(std::uint64_t cluster, TaskSettings settings, HistoryLimit history)
    : cluster_(cluster),
      worker_timeout_(settings.worker_timeout),
      persisted_(members_, outbox_, history),
      futures_(members_, outbox_, invariants_, std::move(settings), history.checkpoints) {}

std::vector<Send> SchedulerState::received(LinkId link, Message message) {
  if (const auto client = members_.client_on(link)) {
    from_client(*client, message);
  } else if (const auto worker = members_.worker_on(link)) {
    from_worker(*worker, message);
  } else {
    dispatch<msg::NewcomerToScheduler>(
        message, [&](const msg::ClientJoin&) { join_client(link); },
        [&](msg::WorkerJoin& join) { join_worker(link, std::move(join)); });
  }
  return settle();
}

std::vector<Send> SchedulerState::lost(LinkId link, const Error& reason) {
  if (const auto client = members_.client_on(link)) lose_client(*client);
  if (const auto worker = members_.worker_on(link))
    lose_worker(*worker, fmt::format("was lost: {}", reason.what()), true);
  return settle();
}

std::vector<Send> SchedulerState::tick(Instant now) {
  futures_.tick(now);
  graphs_.pass_time(now, futures_.is_trying_suspects());
  while (advance()) futures_.tick(now);
  return settle();
}

bool SchedulerState::is_blank() const {
  return graphs_.empty() && handovers_.empty() && persisted_.catalogue().empty() && futures_.empty();
}

bool SchedulerState::advance() {
  border_.from_futures();
  for (const auto worker : members_.retiring()) {
    if (runs_.count_on(worker) > 0 || futures_.needs(worker)) continue;
    const auto dismissal = retirement_.hand_over(worker);
    if (!dismissal) continue;
    outbox_.to_worker(worker, *dismissal);
    const auto& error = dismissal->error;
    lose_worker(worker, error ? fmt::format("left with its chunks: {}", error->what()) : "has left", false);
  }
  for (bool has_crossed = false;; has_crossed = true) {
    border_.from_futures();
    graphs_.start_ready();
    persisted_.free_unneeded();
    if (!border_.from_graphs()) return has_crossed;
  }
}

std::vector<Send> SchedulerState::settle() {
  advance();
  if (invariants_.are_due()) {
    graphs_.check_invariants();
    handovers_.check(invariants_);
    futures_.check_invariants();
  }
  return outbox_.take();
}

void SchedulerState::join_client(LinkId link) {
  const auto client = members_.add_client(link, [this](ClientId id) {
    return !persisted_.catalogue().graphs(first_request_of(id), first_request_of(id + 1)).empty();
  });
  for (const auto& [id, worker] : members_.workers()) outbox_.to_client(client, introduction(id, worker));
  // An array of an earlier client with this id must not pass for one of the new client's.
  outbox_.to_client(client, msg::Welcome{.cluster = cluster_ + members_.laps(),
                                         .first_request = first_request_of(client),
                                         .timeout_ms = worker_timeout_.count()});
}

void SchedulerState::join_worker(LinkId link, msg::WorkerJoin join) {
  const auto id = members_.add_worker(link, std::move(join));
  const auto newcomer = introduction(id, members_.workers().at(id));
  for (const auto& [client, client_link] : members_.clients()) outbox_.to_client(client, newcomer);
  for (const auto& [other, worker] : members_.workers()) {
    if (other == id) continue;
    outbox_.to_worker(other, newcomer);
    outbox_.to_worker(id, introduction(other, worker));
  }
  outbox_.to_worker(id,
                    msg::Welcome{.cluster = cluster_, .name = newcomer.name, .timeout_ms = worker_timeout_.count()});
  futures_.worker_joined(id);
  graphs_.wake_stalled();
}

void SchedulerState::from_client(ClientId client, Message& message) {
  dispatch<msg::ClientToScheduler>(
      message,
      [&](msg::Submit& submit) {
        if (client_of(submit.request) == client)
          graphs_.submit(submit.request, std::move(submit.graph), submit.priority);
      },
      [&](const msg::Import& array) {
        if (client_of(array.request) == client) graphs_.import(array);
      },
      [&](const msg::WhoHas& question) {
        if (client_of(question.request) == client) graphs_.ask_who_has(question);
      },
      [&](const msg::Cancel& cancel) { graphs_.cancel(cancel.request); },
      [&](const msg::Received& receipt) { graphs_.results_received(receipt.request); },
      [&](const msg::RunFailed& failure) { run_failed(failure); },
      [&](const msg::Release& release) { persisted_.catalogue().release(release.chunks); },
      [&](const msg::InfoRequest& question) {
        if (client_of(question.request) != client) return;
        futures_.flush();  // so that the workers' answers reflect what the client did before it asked
        surveys_.start(question.request);
      },
      [&](const msg::Tasks& orders) { futures_.from_client(client, orders); },
      HandledElsewhere<msg::Shutdown, msg::Monitor>());
}

void SchedulerState::from_worker(WorkerId worker, Message& message) {
  dispatch<msg::WorkerToScheduler>(
      message,
      [&](const msg::RunDone& done) {
        runs_.learn(worker, done.costs);
        handovers_.has_run(done.run) ? handovers_.run_done(worker, done.run) : graphs_.run_done(worker, done.run);
      },
      [&](msg::RunFailed& failure) {
        failure.error = naming(members_.name_of(worker), failure.error);
        run_failed(failure);
      },
      [&](const msg::Announce& announcement) { graphs_.announced(worker, announcement); },
      [&](const msg::Retire&) { members_.start_retiring(worker); },
      [&](const msg::Dismiss& last_words) {
        if (!last_words.error) return;
        outbox_.to_worker(worker, msg::Dismiss{});
        lose_worker(worker, fmt::format("broke down: {}", last_words.error->what()), true);
      },
      [&](msg::Info& info) { surveys_.answered(worker, std::move(info)); },
      [&](const msg::Tasks& reports) { futures_.from_worker(worker, reports); }, HandledElsewhere<msg::Monitor>());
}

void SchedulerState::run_failed(const msg::RunFailed& failure) {
  handovers_.has_run(failure.run) ? handovers_.run_failed(failure) : graphs_.run_failed(failure);
}

void SchedulerState::lose_client(ClientId client) {
  members_.remove_client(client);
  futures_.client_lost(client);
  graphs_.client_lost(client);
}

void SchedulerState::lose_worker(WorkerId worker, const std::string& how, bool evicted) {
  const auto& gone = members_.workers().at(worker);
  const auto news = evicted ? msg::PeerLeft{worker, gone.info.pid, gone.birth} : msg::PeerLeft{worker};
  const auto sentence = members_.remove_worker(worker, how);
  auto blame = graphs_.user_code_on(worker);
  blame.futures = futures_.attempts_on(worker);

  handovers_.worker_lost(worker, sentence);
  retirement_.worker_lost(worker);
  futures_.worker_lost(worker, sentence, blame);
  graphs_.worker_lost(worker, sentence, blame);
  outbox_.to_everyone(news);
  surveys_.worker_lost(worker);
}

}  // namespace shoal
