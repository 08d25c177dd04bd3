#include "comm/protocol/tables.hpp"
#include "comm/protocol/task_arguments.hpp"
#include "comm/protocol/task_messages.hpp"
#include "task_wire_generated.h"

namespace shoal::tasks {
namespace {

namespace wire = task_wire;
using tables::require;

using Bodies = tables::Union<TaskMessage, wire::BodyTraits, wire::Orders, wire::Results, wire::Assignments,
                             wire::Reports, wire::Offer>;

struct Reader {
  static void check(Errc code) { require(code <= Errc::io, "an unknown enumerator"); }
  static void check(Mode mode) { require(mode <= Mode::keep, "an unknown enumerator"); }
  static void check(Result::Status status) { require(status <= Result::Status::upload, "an unknown enumerator"); }
  static void check(Report::Status status) { require(status <= Report::Status::announced, "an unknown enumerator"); }
  static void check(const Value& value) { check_size(value.size_bytes); }
  static void check(const Order& order) { check_size(order.upload_bytes); }
  static void check(const Report& report) { check_size(report.stored_bytes.value_or(0)); }
  static void check(const Offer& offer) { check_size(offer.size_bytes); }
  static void check(const Orders& orders) {
    check_kinds(orders);
    for (const auto& task : orders.tasks) {
      if (orders.kinds[task.kind].mode >= Mode::lend) ChunkArguments::unpack(task.arguments);
    }
  }
  static void check(const Assignments& assignments) { check_kinds(assignments); }

  static void check_size(std::uint64_t size_bytes) { require(size_bytes <= max_array_bytes, "a value past the limit"); }
  static void check_kinds(const auto& batch) {
    for (const auto& task : batch.tasks) require(task.kind < batch.kinds.size(), "a task of no kind");
  }
};

}  // namespace

msg::Tasks encode(const TaskMessage& message) {
  flatbuffers::FlatBufferBuilder writer;
  writer.Finish(wire::CreateEnvelope(writer, Bodies::tag_of(message), Bodies::put(writer, message)));
  const auto bytes = std::as_bytes(std::span(writer.GetBufferPointer(), writer.GetSize()));
  return {{bytes.begin(), bytes.end()}};
}

TaskMessage decode(const msg::Tasks& message) {
  const auto& bytes = message.bytes;
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  require(wire::VerifyEnvelopeBuffer(verifier), "it does not match the schema");
  const auto& envelope = *wire::GetEnvelope(bytes.data());
  Reader reader;
  return Bodies::get(reader, envelope.body_type(), envelope.body());
}

}  // namespace shoal::tasks
