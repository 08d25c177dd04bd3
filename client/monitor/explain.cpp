#include "array/lower/deferred.hpp"
#include "array/lower/lowering.hpp"
#include "client/calling.hpp"
#include "core/base/byte_size.hpp"
#include "core/ir/kernel_name.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ostream>

namespace shoal {
namespace {

constexpr std::size_t max_printed_kernels = 40;

Explanation describe(const Graph& graph) {
  Explanation explanation;
  auto& kernels = explanation.kernels;
  kernels.resize(graph.kernels.size());
  for (NodeId id = 0; id < graph.nodes().size(); ++id) {
    const auto& node = graph.nodes()[id];
    const auto& maker = graph.nodes()[graph.maker_of(id)];
    if (node.source == Source::upload) explanation.bytes_from_client += node.size_bytes;
    if (maker.source != Source::task) continue;
    auto& kernel = kernels[maker.item];
    if (kernel.tasks == 0) kernel.operations = operations_of(decode_kernel(graph.kernels[maker.item]));
    kernel.tasks += node.source == Source::task ? 1 : 0;
    kernel.bytes_written += node.size_bytes;
  }
  std::erase_if(kernels, [](const KernelInfo& kernel) { return kernel.tasks == 0; });
  for (const auto& output : graph.outputs()) explanation.bytes_to_client += graph.nodes()[output.node].size_bytes;
  return explanation;
}

class ExplainCall final : public CallFor<Explanation> {
 public:
  ExplainCall(detail::Session& session, const Array& array) {
    auto roots = rehearsed({expression_of(array)}, session.capacity());
    for (const auto& guard : guards_under(roots)) roots.push_back(guard.violated);
    lowered_ = lower(roots, std::vector(roots.size(), Fate::fetch), session.cluster(), nullptr, session.capacity());
    result = describe(lowered_.graph);
  }

  void start(detail::Session& session) override {
    session.tell_scheduler(msg::Monitor{request, monitor::Rehearse{std::move(lowered_.graph)}});
  }

  void receive(detail::Session& session, LinkId /*link*/, Message message) override {
    auto* rehearsed = monitor_body<monitor::Rehearsed>(message);
    if (rehearsed == nullptr) return;
    result.tasks = std::reduce(rehearsed->tasks.begin(), rehearsed->tasks.end());
    result.tasks_per_worker = std::move(rehearsed->tasks);
    result.bytes_between_workers = rehearsed->moved_bytes;
    session.finish(request);
  }

 private:
  Lowered lowered_;  // keeps the persisted inputs
};

}  // namespace

Explanation Client::explain(const Array& array) const { return wait_for_call<ExplainCall>(*this, {}, as_it_is, array); }

void Client::begin_explain(const detail::Handler<Explanation>& handler, const Client& client, const Array& array) {
  begin_call<ExplainCall>(handler, client, as_it_is, array);
}

std::ostream& operator<<(std::ostream& stream, const Explanation& explanation) {
  const auto& kernels = explanation.kernels;
  auto text = fmt::format("{} task{} of {} kernel{}; on each worker: {}\n", explanation.tasks,
                          explanation.tasks == 1 ? "" : "s", kernels.size(), kernels.size() == 1 ? "" : "s",
                          fmt::join(explanation.tasks_per_worker, " "));
  text += fmt::format("moves {} from the client, {} between workers, {} to the client",
                      format_bytes(explanation.bytes_from_client), format_bytes(explanation.bytes_between_workers),
                      format_bytes(explanation.bytes_to_client));
  if (!kernels.empty()) text += fmt::format("\n{:>8}{:>11}  {}", "tasks", "writes", "kernel");
  for (const auto& [operations, tasks, bytes] :
       std::span(kernels).first(std::min(kernels.size(), max_printed_kernels))) {
    text += fmt::format("\n{:>8}{:>11}  {}{}", tasks, format_bytes(bytes), operations.size() > 1 ? "fused: " : "",
                        fmt::join(operations, ", "));
  }
  if (kernels.size() > max_printed_kernels) text += fmt::format("\nand {} more", kernels.size() - max_printed_kernels);
  return stream << text;
}

}  // namespace shoal
