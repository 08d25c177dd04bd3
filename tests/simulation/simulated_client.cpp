#include "tests/simulation/simulated_client.hpp"

#include "core/base/overloaded.hpp"

#include <algorithm>

namespace shoal::simulation {
namespace {

const Error link_error(Errc::connection_lost, "the client lost a link");

}  // namespace

SimulatedClient::SimulatedClient(World& world, Weather& weather, Process& scheduler, const Directory::Lookup& lookup,
                                 const Appetite& appetite, std::vector<Persisted>& shared)
    : world_(world),
      weather_(weather),
      appetite_(appetite),
      shared_(shared),
      peers_(world, *this, lookup),
      scheduler_(world.connect(*this, scheduler)) {
  name = fmt::format("client-{}", scheduler_);
  tell(msg::ClientJoin{});
}

void SimulatedClient::act() {
  if (next_request_ == 0) return;
  if (appetite_.futures && world_.one_in(3)) return futures_.act();
  if (appetite_.futures && world_.one_in(6)) {
    if (!held_.empty() && world_.one_in(2)) return futures_.lend(held_[world_.below(std::ssize(held_))]);
    return void(std::ranges::copy(futures_.keep(), std::back_inserter(held_)));
  }
  const auto choice = world_.below(20);
  if (choice == 0) {
    ++weather_.seen["exchanges"];
    submit(random_exchange(world_, appetite_, held_));
  } else if (choice < 11) {
    // A repeat has the same structure, so its plans may be earlier ones.
    if (!repeatable_ || !world_.one_in(3))
      repeatable_ = random_workload(world_, appetite_, world_.one_in(6) ? shared_ : held_);
    auto workload = *repeatable_;
    workload.excuses = std::make_shared<Excuses>(*workload.excuses);
    submit(std::move(workload));
  } else if (choice < 17 && !held_.empty()) {
    repeatable_.reset();
    // The oldest go first, as in a loop.
    const auto count = world_.between(1, std::ssize(held_));
    for (auto i = 0; i < count; ++i) tell(msg::Release{{held_[i].chunk.graph, held_[i].chunk.output, 1}});
    held_.erase(held_.begin(), held_.begin() + count);
  } else if (choice == 17 && !calls_.empty()) {
    cancel(std::next(calls_.begin(), world_.below(std::ssize(calls_)))->first, Errc::cancelled);
  } else if (choice >= 18 && !held_.empty()) {
    const auto& chosen = held_[world_.below(std::ssize(held_))];
    questions_[next_request_] = fetch_of(chosen);
    tell(msg::WhoHas{next_request_++, {chosen.chunk.graph, chosen.chunk.output, 1}, choice == 19});
  }
}

void SimulatedClient::submit(Workload workload) {
  const auto request = next_request_++;
  if (!workload.uploads.empty()) uploads_[request] = std::make_shared<const std::vector<Value>>(workload.uploads);
  tell(msg::Submit{request, workload.graph, world_.one_in(4) ? static_cast<int>(world_.between(-1, 1)) : 0});
  const bool early = world_.one_in(2);
  if (early) hold_outputs(request, workload);
  std::vector<Value> results(workload.values.size());
  for (std::size_t i = 0; i < results.size(); ++i) results[i].resize(workload.values[i].size());
  calls_[request] = std::make_shared<Call>(std::move(workload), std::move(results), early);
}

void SimulatedClient::hold_outputs(RequestId request, const Workload& workload) {
  for (std::size_t i = 0; i < workload.values.size(); ++i) {
    if (workload.graph.outputs()[i].fate == Fate::fetch) continue;
    // What is shared is released only when its client goes.
    auto& list = calls_.contains(request) && world_.one_in(8) ? shared_ : held_;
    list.push_back({workload, {request, i}, workload.values[i]});
  }
}

void SimulatedClient::fetch_all_that_it_holds() {
  for (const auto& persisted : std::vector(held_)) submit(fetch_of(persisted));
  futures_.read_all_that_it_holds();
}

void SimulatedClient::release_all() {
  futures_.release_all();
  for (const auto* list : {&held_, &shared_}) {
    for (const auto& persisted : *list) tell(msg::Release{{persisted.chunk.graph, persisted.chunk.output, 1}});
  }
}

void SimulatedClient::die() {
  ++weather_.clients_lost;
  world_.kill(*this);
}

void SimulatedClient::on_message(LinkId link, Message message) {
  if (peers_.update(message)) return;
  std::visit(
      Overloaded{[&](msg::Welcome& m) { next_request_ = m.first_request; },
                 [&](msg::Placed& m) { placed(std::move(m)); },
                 [&](msg::Finished& m) {
                   if (!calls_.contains(m.request)) return;
                   calls_.at(m.request)->collection.finished_on_cluster();
                   finish_if_complete(m.request);
                 },
                 [&](msg::Failed& m) { failed(m.request, m.error); },
                 [&](msg::Holders& m) {
                   expect(!questions_.extract(m.request).mapped().doomed, "a chunk that cannot exist has a holder");
                 },
                 [&](msg::Forget& m) {
                   uploads_.erase(m.request);
                   std::erase_if(offered_, [&](const auto& entry) { return entry.second.graph == m.request; });
                 },
                 [&](msg::Fetch& m) {
                   if (!offered_.contains(m.run)) return world_.send(*this, link, msg::Missing{m.transfer});
                   const auto values = uploads_.at(offered_.at(m.run).graph);
                   world_.send_chunk(*this, link, m.transfer, values->at(m.item), [values](TransferOutcome) {}, true);
                 },
                 [&](msg::Tasks& m) { futures_.received(m); }, [](auto&) {}},
      message);
}

void SimulatedClient::on_lost(LinkId link) {
  if (const auto worker = peers_.link_lost(link)) cut_off(*worker);
}

void SimulatedClient::cut_off(WorkerId worker) {
  for (auto& [run, offered] : offered_) {
    if (offered.workers.erase(worker) > 0) tell(msg::RunFailed{run, link_error, msg::RetryReason::link});
  }
}

void SimulatedClient::placed(msg::Placed placed) {
  if (!placed.upload_to.empty()) {
    expect(uploads_.contains(placed.request), "a graph is run after its uploads were forgotten");
    offered_[placed.run] = {placed.request, {placed.upload_to.begin(), placed.upload_to.end()}};
  }
  for (const auto worker : placed.upload_to) {
    const auto link = peers_.link_to(worker);
    link != 0 ? world_.send(*this, link, msg::Offer{placed.run}) : cut_off(worker);
  }
  if (!calls_.contains(placed.request) || placed.deliveries.empty()) return;
  calls_.at(placed.request)->collection.placed(placed.run, std::move(placed.deliveries));
  fetch_more(placed.request);
}

void SimulatedClient::fetch_more(RequestId request) {
  const auto call = calls_.at(request);
  while (const auto* delivery = call->collection.next()) {
    const auto run = call->collection.run();
    // A size from which only two are in flight, now and then.
    const auto size_bytes = request % 2 == 0 ? 1 : std::int64_t{1} << 30;
    call->collection.began_next(size_bytes);
    world_.fetch(
        *this, peers_.link_to(delivery->worker),
        {run, delivery->export_index, next_request_++, msg::Destination::client_host}, call->results[delivery->output],
        [=, this](TransferOutcome outcome) {
          if (!calls_.contains(request)) return;
          const bool arrived = outcome == TransferOutcome::done;
          if (call->collection.ended(run, size_bytes, arrived) && !arrived && outcome != TransferOutcome::missing) {
            tell(msg::RunFailed{run, link_error, msg::RetryReason::link});
          }
          fetch_more(request);
          finish_if_complete(request);
        });
  }
}

void SimulatedClient::finish_if_complete(RequestId request) {
  const auto call = calls_.at(request);
  if (!call->collection.complete()) return;
  if (call->collection.owes_receipt()) tell(msg::Received{request});
  const auto& workload = call->workload;
  expect(!workload.doomed, "a call succeeded that cannot");
  for (std::size_t i = 0; i < workload.values.size(); ++i) {
    expect(workload.graph.outputs()[i].fate != Fate::fetch || call->results[i] == workload.values[i],
           "a result is wrong");
  }
  ++weather_.seen["right results"];
  if (!call->returned_early) hold_outputs(request, workload);
  calls_.erase(request);
}

void SimulatedClient::failed(RequestId request, const Error& error) {
  if (!calls_.contains(request) && !questions_.contains(request)) return;
  // The scheduler ends a call whose chunks nobody can read any more. That excuses no other failure.
  const auto is_its = [&](const Persisted& persisted) { return persisted.chunk.graph == request; };
  if (error.code() == Errc::cancelled && calls_.contains(request) && calls_.at(request)->returned_early &&
      std::ranges::none_of(held_, is_its) &&
      std::string_view(error.what()).starts_with("the tasks that were to read")) {
    calls_.erase(request);
    return tell(msg::Cancel{request});
  }
  const auto& workload = calls_.contains(request) ? calls_.at(request)->workload : questions_.at(request);
  expect(workload.excuses_error(error.code()) || weather_.excuses(error),
         fmt::format("a call failed without cause: {}", error.what()));
  ++weather_.seen[fmt::format("errors: {}", to_string(error.code()))];
  questions_.erase(request);
  if (calls_.contains(request)) cancel(request, error.code());
}

void SimulatedClient::cancel(RequestId request, Errc cause) {
  calls_.extract(request).mapped()->workload.excuses->insert(cause);
  tell(msg::Cancel{request});
}

}  // namespace shoal::simulation
