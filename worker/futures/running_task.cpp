#include "worker/futures/running_task.hpp"

#include "comm/protocol/task_arguments.hpp"
#include "core/base/byte_size.hpp"
#include "core/os/log.hpp"
#include "device/cuda/nvtx.hpp"

#include <algorithm>
#include <forward_list>

namespace shoal::tasks {
namespace {

using detail::ArrayHead;
using Granted = ValueMemory::Granted;
using Status = Report::Status;

constexpr std::size_t max_error_bytes = 16384;

std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

// A body is pinned only while it is being read, so a long function holds none of the worker's memory for it.
class RunningTask::StoredInput final : public detail::StoredBytes {
 public:
  StoredInput(RunningTask& task, const SharedBody& body) : task_(task), body_(body) {}

  std::size_t size_bytes() const override { return body_->size_bytes; }

  void copy_to(std::byte* to) override { copy(view(), to); }

  InHost in_host() override {
    const auto found = view();
    if (found.loan && task_.device() == DeviceKind::cpu) return {text_of(found.loan->bytes), found.loan};
    if (const auto held = found.copy ? SpillStore::find_in_host(found.copy) : std::nullopt)
      return {text_of(held->bytes), found.copy};
    const auto memory = allocate_host(body_->size_bytes);
    copy(found, memory.get());
    return {text_of({memory.get(), size_bytes()}), memory};
  }

  detail::DeviceMemory on_device() override { return task_.borrow(body_); }

 private:
  ValueMemory::View view() {
    return task_.memory_.wait_for<ValueMemory::View>(
        [this](const auto& done) { done(task_.memory_.view(body_, task_.task_.attempt)); });
  }

  void copy(const ValueMemory::View& from, std::byte* to) {
    from.loan ? task_.copy(to, from.loan->bytes.data(), body_->size_bytes)
              : task_.memory_.spilled().load(task_.own_device(), from.copy, {to, size_bytes()});
  }

  RunningTask& task_;
  const SharedBody& body_;
};

RunningTask::RunningTask(const FutureWorkerState::ReadyTask& task, TaskTools& tools)
    : TaskFrame(tools.shared_device.info().kind), task_(task), tools_(tools), memory_(tools.memory) {}

RunningTask::~RunningTask() { give_back_loans(); }

void RunningTask::give_back_loans() {
  for (const auto& loan : std::exchange(loans_, {})) {
    if (loan.use_count() > 1) memory_.write_off(*loan);
  }
}

RunningTask::Outcome RunningTask::run() {
  auto outcome = attempt();
  while (outcome.status == Status::failed && find_room_for_all()) outcome = attempt();
  return refused_.is_contended && task_.kind->mode != Mode::run ? Outcome{Status::returned} : outcome;
}

// A task's own loans cannot move, so they may have left no piece large enough. Without them, one can be made that takes
// them all.
bool RunningTask::find_room_for_all() try {
  if (!refused_.refusal || refused_.is_contended || task_.kind->mode == Mode::run || loans_.empty() ||
      needed_bytes_ <= room_bytes_ || needed_bytes_ > memory_.limit_bytes()) {
    return false;
  }
  room_bytes_ = needed_bytes_;
  give_back_loans();
  borrow(memory_.blank(room_bytes_));
  give_back_loans();
  return true;
} catch (const Error&) {
  return false;
}

RunningTask::Outcome RunningTask::attempt() try {
  switch (task_.kind->mode) {
    case Mode::call:
    case Mode::run:
      return call();
    case Mode::lend:
      return lend();
    case Mode::keep:
      return keep();
    case Mode::load:
      tools_.plugins.load(task_.kind->function.library);
      break;
    case Mode::hold:
    case Mode::scatter:
      break;
  }
  return {};
} catch (const std::exception&) {
  const auto error = current_error(Errc::task_failed);
  try {
    wait_for_kernels();
  } catch (const Error& later) {
    logging::info("{}", later.what());
  }
  // The function may have caught the refusal, and failed for a reason of its own.
  if (refused_.refusal && !std::string_view(error.what()).ends_with(refused_.refusal->what())) refused_ = {};
  return {Status::failed, refused_.refusal ? refused_.refusal->code() : error.code(),
          std::string(std::string_view(error.what()).substr(0, max_error_bytes))};
}

RunningTask::Outcome RunningTask::call() {
  const auto& function = task_.kind->function;
  std::optional<NvtxRange> range;
  if (profiler_attached()) range.emplace(function.name);

  auto& pieces = tools_.pieces;
  std::forward_list<StoredInput> stored;
  unpack_arguments(task_.arguments, task_.inputs.size(), tools_.stretches);
  pieces.assign(1, {tools_.stretches[0]});
  for (std::size_t i = 0; const auto& [bytes, body] : task_.inputs) {
    pieces.push_back({bytes});
    if (body) pieces.push_back({.stored = &stored.emplace_front(*this, body)});
    pieces.push_back({tools_.stretches[++i]});
  }
  auto returned = tools_.plugins.call(function, {pieces.data(), pieces.size()}, device() == DeviceKind::cuda);
  refused_ = {};
  try {
    wait_for_kernels();
    return store(std::move(returned));
  } catch (const Error& error) {
    fail(error.code(), "{} failed on {}: {}", function.name, this_worker_name(), error.what());
  }
}

RunningTask::Outcome RunningTask::lend() {
  const auto [chunk, head] = ChunkArguments::unpack(task_.arguments);
  auto body = memory_.wait_for<SharedBody>([this, id = chunk](const auto& done) { done(memory_.find_kept(id)); });
  // It has moved since the scheduler looked.
  if (!body) return {Status::returned};
  return {.bytes = std::string(head), .body = std::move(body), .belongs_on_device = true};
}

RunningTask::Outcome RunningTask::keep() {
  const auto [chunk, encoded] = ChunkArguments::unpack(task_.arguments);
  detail::ValueReader of_chunk(encoded);
  const auto wanted = ArrayHead::read(of_chunk);
  const auto& [bytes, body] = task_.inputs.at(0);
  if (body && bytes == encoded && body->size_bytes == wanted.body_bytes()) return {.body = body};

  StoredInput stored(*this, body);
  const std::array<detail::ValuePiece, 2> pieces{{{bytes}, {.stored = &stored}}};
  const detail::ValueReader value(pieces.data(), body ? 2 : 1);
  auto in = value;
  if (const auto found = ArrayHead::read(in); found != wanted) {
    fail(Errc::invalid_argument, "from_futures: future {} has shape {} and dtype {}, but its chunk has {} and {}",
         chunk.output, to_string(found.shape), to_string(found.dtype), to_string(wanted.shape),
         to_string(wanted.dtype));
  }
  DeviceArray array;
  read_value(in = value, array);
  const auto& owner = detail::DeviceAccess::values(array).memory.owner;
  return {.body = static_cast<const ValueMemory::Loan*>(owner.get())->body};
}

RunningTask::Outcome RunningTask::store(detail::Returned returned) {
  if (const auto* array = std::get_if<DeviceArray>(&returned)) {
    const auto& values = detail::DeviceAccess::values(*array);
    if (values.memory.use != nullptr && array->size() > 0) {
      values.memory.use->is_published = true;
      return {.bytes = ArrayHead{values.shape, values.dtype}.encoded(),
              .body = static_cast<const ValueMemory::Loan*>(values.memory.owner.get())->body,
              .belongs_on_device = true};
    }
    returned = array->to_host();
  }
  if (const auto* array = std::get_if<HostArray>(&returned)) {
    const auto& values = detail::HostAccess::values(*array);
    const ArrayHead head{values.shape, values.dtype};
    if (std::cmp_less_equal(head.encoded().size() + head.body_bytes(), max_inline_bytes))
      return {.bytes = detail::encode_value(*array)};
    return {.bytes = head.encoded(), .body = store(values.memory, head.body_bytes())};
  }
  auto& bytes = std::get<std::string>(returned);
  if (bytes.size() <= max_inline_bytes) return {.bytes = std::move(bytes)};
  if (bytes.size() > max_value_bytes) {
    fail(Errc::invalid_argument, "it returned {}, and the limit for a value that is not one array is {}",
         format_bytes(std::ssize(bytes)), format_bytes(max_value_bytes));
  }
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  return {.body = store({owner, reinterpret_cast<std::byte*>(owner->data())}, std::ssize(*owner))};
}

SharedBody RunningTask::store(const HostMemory& memory, std::int64_t size_bytes) {
  if (memory_.prefers_device(size_bytes, false)) {
    const auto granted = memory_.wait_for<Granted>([=, this](auto done) {
      memory_.ask(memory_.blank(size_bytes), task_.attempt, Loans::Patience::for_spills, std::move(done));
    });
    if (const auto& loan = granted.loan) {
      copy(loan->bytes.data(), memory.get(), size_bytes);
      return loan->body;
    }
  }
  if (auto body = memory_.adopt(memory, size_bytes)) return body;
  auto stored = memory_.wait_for<ValueMemory::Stored>(
      [=, this](const auto& done) { memory_.store_spilled(memory, size_bytes, done); });
  if (const auto* error = std::get_if<Error>(&stored)) throw Error(*error);
  return std::get<SharedBody>(std::move(stored));
}

detail::DeviceMemory RunningTask::allocate(std::int64_t size_bytes) {
  const auto is_dropped = [](const ValueMemory::SharedLoan& loan) { return loan.use_count() == 1; };
  if (std::ranges::any_of(loans_, is_dropped)) {
    wait_for_kernels();
    std::erase_if(loans_, is_dropped);
  }
  return borrow(memory_.blank(size_bytes));
}

detail::DeviceMemory RunningTask::borrow(const SharedBody& body) {
  auto granted = memory_.wait_for<Granted>([=, this](auto done) {
    if (stop_requested()) return done({.refusal = Loans::withdrawn()});
    memory_.ask(body, task_.attempt, Loans::Patience::for_work, std::move(done));
  });
  if (granted.refusal) {
    needed_bytes_ = ExtentPool::rounded(body->size_bytes);
    for (const auto& loan : loans_) needed_bytes_ += ExtentPool::rounded(loan->body->size_bytes);
    throw Error(*(refused_ = std::move(granted)).refusal);
  }
  refused_ = {};
  const auto& loan = loans_.emplace_back(std::move(granted.loan));
  return {loan->bytes.data(), loan, &loan->use};
}

void RunningTask::hold(const detail::DeviceMemory& memory) {
  auto loan = std::static_pointer_cast<const ValueMemory::Loan>(memory.owner);
  if (std::find(loans_.rbegin(), loans_.rend(), loan) == loans_.rend()) loans_.push_back(std::move(loan));
}

Device& RunningTask::own_device() {
  const auto& like = tools_.shared_device.info();
  if (!tools_.device) tools_.device = open_device(like.kind, like.uuid);
  return *tools_.device;
}

void* RunningTask::stream() {
  has_stream_ = true;
  return own_device().stream();
}

// A function that never asked for the stream has launched its kernels somewhere else.
void RunningTask::wait_for_kernels() {
  if (has_stream_) {
    own_device().finish();
  } else if (std::ranges::any_of(loans_, [](const auto& loan) { return loan->use.is_exposed.load(); })) {
    own_device().finish_everything();
  }
}

void RunningTask::copy(std::byte* to, const std::byte* from, std::int64_t size_bytes) {
  if (size_bytes == 0) return;
  own_device().copy(to, from, size_bytes);
  own_device().finish();
}

void RunningTask::download(std::byte* to, const std::byte* from, std::int64_t size_bytes) {
  wait_for_kernels();
  copy(to, from, size_bytes);
}

}  // namespace shoal::tasks
