#include "worker/futures/value_memory.hpp"

namespace shoal::tasks {

struct ValueMemory::ChunkBody : Body {
  static const ChunkRef& of(const Body& body) { return static_cast<const ChunkBody&>(body).chunk; }

  ChunkRef chunk;
};

ValueMemory::ValueMemory(Network& network, WorkerState& state, SpillStore& spilled, DeviceThread& spill_thread)
    : network_(network),
      state_(state),
      spilled_(spilled),
      spill_thread_(spill_thread),
      on_gpu_(state.info().device == DeviceKind::cuda),
      limit_bytes_(state.info().memory.limit_bytes.value_or(0)) {}

void ValueMemory::on_network(const std::function<void()>& release) {
  if (std::this_thread::get_id() != network_thread_) return network_.post(release);
  release();
  has_changed_ = true;
}

SharedBody ValueMemory::body_of(ChunkRef chunk) {
  const auto size_bytes = chunk->size_bytes;
  return {new ChunkBody{{size_bytes}, std::move(chunk)},
          [this](const ChunkBody* body) { on_network([body] { delete body; }); }};
}

ValueMemory::SharedLoan ValueMemory::loan_of(const SharedBody& body, LoanId id) {
  return {new Loan{body, ChunkBody::of(*body)->bytes(), id}, [this](const Loan* loan) {
            on_network([this, loan] {
              state_.loans().give_back(loan->id);
              delete loan;
            });
          }};
}

SharedBody ValueMemory::blank(std::int64_t size_bytes) {
  auto chunk = make_chunk(size_bytes);
  chunk->state = ChunkState::ready;
  return body_of(std::move(chunk));
}

SharedBody ValueMemory::adopt(const HostMemory& memory, std::int64_t size_bytes) {
  auto copy = spilled_.adopt(memory, size_bytes);
  if (!copy) return nullptr;
  auto body = blank(size_bytes);
  ChunkBody::of(*body)->copy = std::move(copy);
  return body;
}

// A larger one would push out everything else.
bool ValueMemory::prefers_device(std::int64_t size_bytes, bool belongs_on_device) const {
  return on_gpu_ ? belongs_on_device : size_bytes <= limit_bytes_ / 2;
}

void ValueMemory::ask(const SharedBody& body, Loans::Borrower borrower, Loans::Patience patience,
                      std::function<void(Granted)> done) {
  const auto& chunk = ChunkBody::of(*body);
  if (chunk->on_device()) return done({loan_of(body, state_.loans().lend(chunk, borrower))});
  asked_[state_.loans().ask(chunk, borrower, patience)] = {body, std::move(done)};
  has_changed_ = true;
}

void ValueMemory::answered(const AnswerLoan& answer) {
  const auto [body, done] = std::move(asked_.extract(answer.id).mapped());
  done({answer.refusal ? nullptr : loan_of(body, answer.id), answer.refusal, answer.is_contended});
}

void ValueMemory::withdraw(Loans::Borrower borrower) {
  state_.loans().withdraw(borrower);
  has_changed_ = true;
}

ValueMemory::View ValueMemory::view(const SharedBody& body, Loans::Borrower borrower) {
  const auto& chunk = ChunkBody::of(*body);
  if (!chunk->on_device()) return {.copy = chunk->copy};
  return {loan_of(body, state_.loans().lend(chunk, borrower))};
}

void ValueMemory::write_off(const Loan& loan) {
  on_network([this, id = loan.id] { state_.loans().write_off(id); });
}

SharedBody ValueMemory::find_kept(ChunkId chunk) {
  auto* found = state_.kept().find(chunk);
  return found != nullptr && found->state == ChunkState::ready ? body_of(found) : nullptr;
}

void ValueMemory::keep(ChunkId chunk, const Body& body) { state_.kept().keep(chunk, ChunkBody::of(body)); }

void ValueMemory::store_spilled(HostMemory memory, std::int64_t size_bytes, const std::function<void(Stored)>& done) {
  if (auto body = adopt(memory, size_bytes)) return done(std::move(body));
  const auto copy = std::make_shared<SpilledCopy>();
  spill_thread_.submit(
      [=, this, memory = std::move(memory)](Device&) { *copy = spilled_.write(Bytes(memory.get(), size_bytes)); },
      [=, this](const std::optional<Error>& error) {
        network_.post([=, this] {
          if (error) return done(make_error(Errc::out_of_memory, "no room for a value, and {}", error->what()));
          auto body = blank(size_bytes);
          ChunkBody::of(*body)->copy = std::move(*copy);
          done(std::move(body));
        });
      });
}

void ValueMemory::read_spilled(SpilledCopy copy, std::function<void(std::optional<SpillStore::InHost>)> done) {
  const auto read = std::make_shared<std::optional<SpillStore::InHost>>();
  spill_thread_.submit([=, this, copy = std::move(copy)](Device& device) { *read = spilled_.read(device, copy); },
                       [=, this, done = std::move(done)](const std::optional<Error>&) {
                         network_.post([=] { done(std::move(*read)); });
                       });
}

}  // namespace shoal::tasks
