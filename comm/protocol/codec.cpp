#include "comm/protocol/codec.hpp"

#include "comm/protocol/tables.hpp"
#include "core/ir/dims.hpp"
#include "wire_generated.h"

namespace shoal {
namespace {

using flatbuffers::GetString;
using tables::get;
using tables::Offset;
using tables::put;
using tables::require;

using Bodies = tables::Union<Message, wire::BodyTraits, wire::Hello, wire::Refused, wire::ClientJoin, wire::WorkerJoin,
                             wire::Welcome, wire::PeerJoined, wire::PeerLeft, wire::Submit, wire::Placed,
                             wire::Finished, wire::Failed, wire::Cancel, wire::Release, wire::WhoHas, wire::Holders,
                             wire::InfoRequest, wire::Info, wire::Plan, wire::RunDone, wire::RunFailed, wire::Abort,
                             wire::Offer, wire::Fetch, wire::Missing, wire::Retire, wire::Dismiss, wire::Shutdown,
                             wire::Tasks, wire::Received, wire::Forget, wire::Announce, wire::Monitor, wire::Import>;
using MonitorBodies =
    tables::Union<msg::Monitor::Body, wire::MonitorBodyTraits, wire::Poll, wire::Sample, wire::Introduce,
                  wire::AskProgress, wire::Progress, wire::Ask, wire::Findings, wire::Rehearse, wire::Rehearsed>;

using Setting = std::pair<const std::string, std::string>;

class Writer : public flatbuffers::FlatBufferBuilder {
 public:
  Writer(std::size_t first_bytes, SentStructures* sent) : flatbuffers::FlatBufferBuilder(first_bytes), sent_(sent) {}

  Offset<wire::Error> write(const Error& error) {
    return wire::CreateErrorDirect(*this, static_cast<std::uint8_t>(error.code()), error.what());
  }
  Offset<wire::Setting> write(const Setting& setting) {
    return wire::CreateSetting(*this, CreateString(setting.first), CreateString(setting.second));
  }
  Offset<wire::Kernel> write(const Words& words) { return wire::CreateKernelDirect(*this, &words); }
  Offset<wire::Monitor> write(const msg::Monitor& message) {
    return wire::CreateMonitor(*this, message.request, MonitorBodies::tag_of(message.body),
                               MonitorBodies::put(*this, message.body));
  }

  // may_recur stays behind: the reader learns it from the graph's structure_number.
  Offset<wire::Structure> write(const Structure& structure) {
    using Traits = wire::Structure::Traits;
    return wire::CreateStructure(
        *this, put<Traits::FieldType<0>>(*this, structure.nodes), put<Traits::FieldType<1>>(*this, structure.inputs),
        put<Traits::FieldType<2>>(*this, structure.arguments), put<Traits::FieldType<3>>(*this, structure.outputs));
  }

  Offset<wire::Graph> write(const Graph& graph) {
    const auto kernels = put<wire::Graph::Traits::FieldType<0>>(*this, graph.kernels);
    const auto stored = put<wire::Graph::Traits::FieldType<1>>(*this, graph.stored);
    std::uint64_t number = 0;
    if (sent_ != nullptr && graph.structure->may_recur) {
      if (const auto* known = sent_->numbers.find(graph.structure)) {
        return wire::CreateGraph(*this, kernels, stored, 0, *known);
      }
      sent_->numbers.add(graph.structure, number = ++sent_->count);
    }
    return wire::CreateGraph(*this, kernels, stored, put<const wire::Structure*>(*this, *graph.structure), number);
  }

 private:
  SentStructures* sent_;
};

class Reader {
 public:
  explicit Reader(ReceivedStructures* received) : received_(received) {}

  Error read(const wire::Error& error) { return {get<Errc>(*this, error.code()), GetString(error.message())}; }
  static Setting read(const wire::Setting& setting) { return {GetString(setting.name()), GetString(setting.value())}; }
  Words read(const wire::Kernel& kernel) { return get<Words>(*this, kernel.words()); }
  msg::Monitor read(const wire::Monitor& message) {
    return {message.request(), MonitorBodies::get(*this, message.body_type(), message.body())};
  }
  Structure read(const wire::Structure& structure) {
    return {get<std::vector<Node>>(*this, structure.nodes()), get<std::vector<NodeId>>(*this, structure.inputs()),
            get<Words>(*this, structure.arguments()), get<std::vector<Output>>(*this, structure.outputs())};
  }
  Graph read(const wire::Graph& graph) {
    return {get<std::vector<Words>>(*this, graph.kernels()), get<std::vector<ChunkId>>(*this, graph.stored()),
            structure_of(graph)};
  }

  static void check(Errc code) { require(code <= Errc::io, "an unknown error code"); }
  static void check(DeviceKind kind) { require(kind <= DeviceKind::cpu, "an unknown device"); }
  static void check(msg::RetryReason reason) { require(reason <= msg::RetryReason::scratch, "an unknown reason"); }
  static void check(const msg::Welcome& welcome) { require(welcome.timeout_ms >= 0, "a negative timeout"); }
  static void check(const msg::Submit& submit) { validate(submit.graph); }
  static void check(const msg::Import& array) {
    const auto is_size = [](std::int64_t size_bytes) { return size_bytes >= 0 && size_bytes <= max_elements; };
    require(!array.homes.empty() && std::ssize(array.homes) <= max_graph_nodes &&
                array.homes.size() == array.chunk_bytes.size() && std::ranges::all_of(array.chunk_bytes, is_size),
            "a number out of range");
  }
  static void check(const Plan& plan) { validate(plan); }
  static void check(const Timeline& timeline) { validate(timeline); }
  static void check(const monitor::Rehearse& rehearsal) { validate(rehearsal.graph); }
  static void check(const monitor::Sample& sample) { require(sample.clock_ns >= 0, "a number out of range"); }
  static void check(const monitor::Progress& progress) {
    require(progress.done >= 0 && progress.done <= progress.total, "a number out of range");
  }

 private:
  SharedStructure structure_of(const wire::Graph& graph) {
    const auto number = received_ != nullptr ? graph.structure_number() : 0;
    if (graph.structure() == nullptr) {
      const auto* known = number != 0 ? received_->find(number) : nullptr;
      if (known == nullptr) tables::malformed("a graph has the structure of one that never came");
      return *known;
    }
    auto structure = std::make_shared<Structure>(get<Structure>(*this, graph.structure()));
    structure->may_recur = number != 0;
    if (number != 0) received_->add(number, structure);
    return structure;
  }

  ReceivedStructures* received_;
};

// A buffer that grew by doubling would take up to three times the memory of a large graph.
std::size_t expected_bytes(const Message& message) {
  constexpr std::size_t usual = 2048;
  const auto* plan = std::get_if<Plan>(&message);
  const auto* submit = std::get_if<msg::Submit>(&message);
  if (plan == nullptr && submit == nullptr) return usual / 2;
  const auto& graph = plan != nullptr ? plan->part : submit->graph;
  auto bytes = usual + std::span(graph.stored).size_bytes() + graph.structure->size_bytes();
  for (const auto& kernel : graph.kernels) bytes += std::span(kernel).size_bytes() + 32;
  if (plan == nullptr) return bytes;
  return bytes + std::span(plan->priorities).size_bytes() + std::span(plan->remotes).size_bytes() +
         std::span(plan->exports).size_bytes() + std::span(plan->keeps).size_bytes();
}

}  // namespace

Encoded encode_message(const Message& message, SentStructures* sent) {
  auto writer = std::make_shared<Writer>(expected_bytes(message), sent);
  writer->Finish(wire::CreateEnvelope(*writer, Bodies::tag_of(message), Bodies::put(*writer, message)));
  const auto bytes = std::as_bytes(std::span(writer->GetBufferPointer(), writer->GetSize()));
  return {bytes, std::move(writer)};
}

Message decode_message(std::span<const std::byte> bytes, ReceivedStructures* received) {
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(),
                                 {.max_tables = 2 * max_graph_nodes});
  require(wire::VerifyEnvelopeBuffer(verifier), "it does not match the schema");
  const auto& envelope = *wire::GetEnvelope(bytes.data());
  Reader reader(received);
  return Bodies::get(reader, envelope.body_type(), envelope.body());
}

}  // namespace shoal
