#include "tests/simulation/simulated_task_runner.hpp"

#include "comm/protocol/task_arguments.hpp"

namespace shoal::simulation {
namespace {

using tasks::Mode;
using tasks::SharedBody;
using Status = tasks::Report::Status;

struct ChunkBody : tasks::Body {
  ChunkRef chunk;
};

SharedBody body_of(const ChunkRef& chunk) {
  return std::make_shared<const ChunkBody>(ChunkBody{{chunk->size_bytes}, chunk});
}
const ChunkRef& chunk_of(const SharedBody& body) { return static_cast<const ChunkBody&>(*body).chunk; }

ChunkRef blank(std::size_t size_bytes) {
  auto chunk = make_chunk(static_cast<std::int64_t>(size_bytes));
  chunk->state = ChunkState::ready;
  return chunk;
}

Value bytes_of(const SharedBody& body) {
  const auto& chunk = *chunk_of(body);
  expect(chunk.on_device() || chunk.copy, "a value is nowhere");
  return chunk.on_device() ? Value(chunk.bytes().begin(), chunk.bytes().end())
                           : *static_cast<const Value*>(chunk.copy.get());
}

Value joined(std::span<const tasks::FutureWorkerState::Input> inputs) {
  Value all;
  for (const auto& [bytes, body] : inputs) {
    std::ranges::copy(std::as_bytes(std::span(bytes)), std::back_inserter(all));
    if (body) std::ranges::copy(bytes_of(body), std::back_inserter(all));
  }
  return all;
}

}  // namespace

bool SimulatedTaskRunner::received(LinkId link, const Message& message) {
  auto& world = around_.world;
  if (const auto* request = tasks::as_value_fetch(message)) {
    const auto body = state_.find(request->run);
    const auto bytes = body ? std::make_shared<const Value>(bytes_of(body)) : nullptr;
    bytes ? world.send_chunk(
                around_.worker, link, request->transfer, *bytes, [bytes](TransferOutcome) {}, true)
          : world.send(around_.worker, link, msg::Missing{request->transfer});
    return true;
  }
  const auto* encoded = std::get_if<msg::Tasks>(&message);
  if (encoded == nullptr) return false;
  auto assignments = std::get<tasks::Assignments>(tasks::decode(*encoded));
  for (const auto& [value, graph, output] : assignments.kept) {
    expect(state_.find(value) != nullptr, "a value that is to be kept is not here");
    around_.graphs.kept().keep({graph, output}, chunk_of(state_.find(value)));
    ++around_.weather.seen["values kept as chunks"];
  }
  state_.take(std::move(assignments));
  return true;
}

void SimulatedTaskRunner::answered(const AnswerLoan& answer) {
  around_.world.after(around_.world.delay(), around_.worker,
                      [answer, done = std::move(asked_.extract(answer.id).mapped())] { done(answer); });
}

void SimulatedTaskRunner::advance() {
  auto& world = around_.world;
  while (auto task = state_.start()) {
    world.after(world.delay(), around_.worker,
                [this, running = std::make_shared<Running>(std::move(*task))] { start(running); });
  }
  for (const auto& fetch : state_.take_fetches()) start(fetch);
  for (auto& reports : state_.take_reports())
    world.send(around_.worker, around_.scheduler, tasks::encode(std::move(reports)));
  if (in_period_ || !state_.any_behind_another()) return;
  in_period_ = true;
  world.after(10, around_.worker, [this] {
    in_period_ = false;
    state_.end_period();
  });
}

void SimulatedTaskRunner::start(const std::shared_ptr<Running>& running) {
  const auto& task = running->task;
  if (task.announce) return finish(*running, {});
  if (task.kind->mode == Mode::call) return call(running);
  if (task.kind->mode == Mode::lend) {
    auto* chunk = around_.graphs.kept().find(tasks::ChunkArguments::unpack(task.arguments).chunk);
    if (chunk == nullptr || chunk->state != ChunkState::ready) return finish(*running, {Status::returned});
    ++around_.weather.seen["chunks lent as values"];
    return finish(*running, {.body = body_of(chunk)});
  }
  if (task.inputs.at(0).body) return finish(*running, {.body = task.inputs[0].body});
  store(joined(task.inputs), [=, this](SharedBody body) { finish(*running, {.body = std::move(body)}); });
}

void SimulatedTaskRunner::call(const std::shared_ptr<Running>& running) {
  const auto& task = running->task;
  const auto call = FunctionCall::of(task.arguments);
  if (call.temper == Temper::kills) return around_.die();
  if (call.temper == Temper::throws) return finish(*running, {Status::failed, Errc::task_failed, "it threw"});
  auto value = call.value(joined(task.inputs));
  if (call.on_device) {
    std::vector chunks{blank(value.size())};
    for (const auto& input : task.inputs) {
      if (input.body) chunks.push_back(chunk_of(input.body));
    }
    return borrow(running, chunks, [=, this, result = chunks[0]] {
      std::ranges::copy(call.value(joined(running->task.inputs)), result->bytes().begin());
      ++around_.weather.seen["functions on the device"];
      finish(*running, {.body = body_of(result)});
    });
  }
  if (!call.large) return finish(*running, {.bytes = {reinterpret_cast<const char*>(value.data()), value.size()}});
  store(std::move(value), [=, this](SharedBody body) { finish(*running, {.body = std::move(body)}); });
}

void SimulatedTaskRunner::borrow(const std::shared_ptr<Running>& running, std::vector<ChunkRef> chunks,
                                 const std::function<void()>& then) {
  if (chunks.empty()) return then();
  const auto id = around_.graphs.loans().ask(chunks.back(), running->task.attempt, Loans::Patience::for_work);
  chunks.pop_back();
  asked_[id] = [=, this](const AnswerLoan& answer) {
    if (answer.is_contended) return finish(*running, {Status::returned});
    if (answer.refusal) return finish(*running, {Status::failed, answer.refusal->code(), answer.refusal->what()});
    running->loans.push_back(id);
    borrow(running, chunks, then);
  };
}

void SimulatedTaskRunner::finish(Running& running, Outcome outcome) {
  for (const auto id : running.loans) around_.graphs.loans().give_back(id);
  running.task.inputs.clear();
  state_.finished(running.task, std::move(outcome), around_.world.between(1, 3'000'000));
}

void SimulatedTaskRunner::store(Value value, const std::function<void(SharedBody)>& done) {
  const auto chunk = blank(value.size());
  const auto id = around_.graphs.loans().ask(chunk, 0, Loans::Patience::for_spills);
  asked_[id] = [=, this, value = std::move(value)](const AnswerLoan& answer) {
    answer.refusal ? void(chunk->copy = around_.spilled(value))
                   : void(std::ranges::copy(value, chunk->bytes().begin()));
    around_.graphs.loans().give_back(id);
    done(body_of(chunk));
  };
}

void SimulatedTaskRunner::start(const tasks::FutureWorkerState::Fetch& fetch) {
  const auto bytes = std::make_shared<Value>(fetch.size_bytes);
  around_.world.fetch(around_.worker, around_.peers.link_to(std::get<WorkerId>(fetch.holder)),
                      {fetch.value, tasks::value_item, next_transfer_++, msg::Destination::cpu_worker}, *bytes,
                      [=, this](TransferOutcome outcome) {
                        if (outcome != TransferOutcome::done) return state_.fetched(fetch, nullptr);
                        store(*bytes, [=, this](const SharedBody& body) { state_.fetched(fetch, body); });
                      });
}

}  // namespace shoal::simulation
