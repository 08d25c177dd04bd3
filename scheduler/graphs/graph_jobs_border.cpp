// The jobs' side of the border with futures.
#include "scheduler/graphs/graph_jobs.hpp"

#include <algorithm>

namespace shoal {

void GraphJobs::import(const msg::Import& array) {
  if (is_in_use(array.request)) return;
  const auto graph = std::make_shared<Graph>();
  const auto count = static_cast<std::uint32_t>(array.homes.size());
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto node = graph->add({.size_bytes = array.chunk_bytes[index], .source = Source::upload, .item = index});
    graph->edit().outputs.push_back({node, Fate::keep, array.homes[index], index, count});
  }
  persisted_.lineage().add(array.request, graph, {}, Lineage::Origin::futures);
  persisted_.lineage().finish(array.request);
  catalogue_.add(array.request, *graph);
}

void GraphJobs::imported(ChunkId chunk, WorkerId holder) {
  const auto* entry = catalogue_.find(chunk);
  if (entry != nullptr && entry->needed() && !entry->holder && entry->maker == 0) {
    catalogue_.place(chunk, holder);
  } else if (entry == nullptr || entry->holder != holder) {
    outbox_.to_worker(holder, msg::Release{{chunk.graph, chunk.output, 1}});
  }
  waiting_.wake_importers(chunk);
}

void GraphJobs::import_failed(ChunkId chunk, const Error& error) {
  for (const auto id : waiting_.importers()) {
    const auto job = jobs_.find(id);
    if (job != jobs_.end() && std::ranges::count(job->second.inputs, chunk) > 0) fail_call(job->second.call, error);
  }
}

// The last is likely to come last, so the job is not woken for each.
bool GraphJobs::waits_for_imports(Job& job) {
  std::optional<ChunkId> last;
  for (const auto chunk : job.inputs) {
    if (catalogue_.find(chunk)->holder) continue;
    wanted_imports_.push_back(chunk);
    last = chunk;
  }
  if (last) waiting_.await_import(job, *last);
  return last.has_value();
}

void GraphJobs::cancel_if_abandoned(RequestId graph) {
  const auto& recipe = *persisted_.lineage().find(graph);
  if (recipe.children > 0 || !jobs_of_call_.contains(graph)) return;
  for (std::uint64_t index = 0; const auto& output : recipe.graph->outputs()) {
    if (output.fate != Fate::keep || catalogue_.find({graph, index++})->wanted) return;
  }
  fail_call(graph, {Errc::cancelled, "the tasks that were to read an array have been cancelled"});
}

void GraphJobs::make_available(ClientId client, std::vector<ChunkId> chunks, Ended ended) {
  const auto call = next_own_call(client);
  Job job{Job::Kind::who_has, call, call, nullptr, persisted_.lineage().next_serial()};
  job.inputs = std::move(chunks);
  own_calls_[call] = std::move(ended);
  add_job(std::move(job));
}

}  // namespace shoal
