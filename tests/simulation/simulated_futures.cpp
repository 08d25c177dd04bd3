#include "tests/simulation/simulated_futures.hpp"

#include "comm/protocol/task_arguments.hpp"

#include <algorithm>

namespace shoal::simulation {

using tasks::ChunkArguments, tasks::Mode, tasks::Orders, tasks::Results, tasks::TaskId;

void SimulatedFutures::act() {
  const auto choice = world_.below(10);
  if (choice < 7 || held_.empty()) {
    for (auto count = world_.between(1, 4); count > 0; --count) {
      FunctionCall call{static_cast<std::uint64_t>(world_.below(1 << 30)), Temper::sound, world_.one_in(2),
                        world_.one_in(4)};
      if (bad_tasks_ && world_.one_in(30)) call.temper = world_.one_in(2) ? Temper::throws : Temper::kills;
      std::vector<TaskId> inputs(held_.empty() ? 0 : world_.below(3));
      std::ranges::generate(inputs, [this] { return any_held(); });
      submit(call, inputs);
    }
  } else if (const auto id = any_held(); choice < 9) {
    std::erase(held_, id);
    tell_(encode(Orders{.releases = {id}}));
  } else if (!futures_.at(id).ended) {
    futures_.at(id).outcome.excuses->insert(Errc::cancelled);
    tell_(encode(Orders{.cancels = {id}}));
  }
}

void SimulatedFutures::submit(const FunctionCall& call, const std::vector<TaskId>& inputs) {
  const auto id = next_request_++;
  auto& outcome = futures_[id].outcome;
  Value joined;
  for (const auto input : inputs) {
    const auto& source = futures_.at(input).outcome;
    joined.insert(joined.end(), source.value.begin(), source.value.end());
    outcome.inherit(source);
  }
  outcome.value = call.value(joined);
  if (call.temper != Temper::sound) outcome.excuses->insert(Errc::task_failed);
  if (call.on_device) outcome.excuses->insert(Errc::out_of_memory);
  outcome.doomed = outcome.doomed || call.temper != Temper::sound;
  held_.push_back(id);
  tell_(encode(Orders{.kinds = {{.function = {"work"}}}, .tasks = {{id, 0, call.arguments(), inputs}}}));
}

void SimulatedFutures::lend(const Persisted& persisted) {
  const auto id = next_request_++;
  auto& outcome = futures_[id].outcome;
  outcome.value = persisted.value;
  outcome.inherit(persisted);
  held_.push_back(id);
  tell_(encode(Orders{.kinds = {{Mode::lend}}, .tasks = {{id, 0, ChunkArguments{persisted.chunk, ""}.pack()}}}));
}

std::vector<Persisted> SimulatedFutures::keep() {
  if (held_.empty()) return {};
  msg::Import array{next_request_++};
  Orders orders{.kinds = {{Mode::keep}}};
  std::vector<Persisted> chunks(world_.between(1, 3));
  for (auto& chunk : chunks) {
    const auto input = any_held();
    chunk.chunk = {array.request, array.homes.size()};
    chunk.value = futures_.at(input).outcome.value;
    chunk.inherit(futures_.at(input).outcome);
    array.chunk_bytes.push_back(std::ssize(chunk.value));
    array.homes.push_back(no_home);
    orders.tasks.push_back({next_request_++, 0, ChunkArguments{chunk.chunk, ""}.pack(), {input}});
  }
  tell_(array);
  tell_(encode(orders));
  return chunks;
}

void SimulatedFutures::received(const msg::Tasks& message) {
  const auto decoded = tasks::decode(message);
  for (const auto& result : std::get<Results>(decoded).results) {
    if (std::ranges::count(held_, result.task) == 0) continue;
    auto& [outcome, ended] = futures_.at(result.task);
    ended = true;
    if (result.status != tasks::Result::Status::done) {
      expect(outcome.excuses_error(result.code) || weather_.excuses({result.code, result.value.bytes}),
             "a future failed without cause: " + result.value.bytes);
      outcome.excuses->insert(result.code);
      ++weather_.seen[fmt::format("errors of futures: {}", to_string(result.code))];
      continue;
    }
    expect(!outcome.doomed, "a future succeeded that cannot");
    if (result.value.stored_as != 0) continue;
    expect(std::ranges::equal(std::as_bytes(std::span(result.value.bytes)), outcome.value),
           "a future's value is wrong");
    ++weather_.seen["right futures"];
  }
}

void SimulatedFutures::read_all_that_it_holds() {
  for (const auto id : std::vector(held_)) submit({}, {id});
}

void SimulatedFutures::release_all() { tell_(encode(Orders{.releases = std::exchange(held_, {})})); }

bool SimulatedFutures::has_calls() const {
  return std::ranges::any_of(held_, [this](TaskId id) { return !futures_.at(id).ended; });
}

}  // namespace shoal::simulation
