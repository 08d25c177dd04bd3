#include "tests/support/sample_messages.hpp"

namespace shoal::test {

Graph small_graph() {
  Graph graph{.kernels = {{1, 2}}, .stored = {{7, 3}}};
  const auto stored = graph.add({.size_bytes = 8, .source = Source::stored});
  graph.edit().outputs.push_back({graph.add({.size_bytes = 16}, {&stored, 1}, Words{4, 5}), Fate::keep});
  return graph;
}

std::vector<Message> one_of_each_message() {
  const Error error(Errc::data_lost, "gone");
  const WorkerInfo info{.name = "w", .pid = 4, .memory = {.limit_bytes = 9}, .ucx_config = {{"TLS", "tcp"}}};
  return {msg::Hello{"secret", SegmentName{1, 2, 3}, true, "handle", true},
          msg::Refused{error},
          msg::ClientJoin{},
          msg::WorkerJoin{info},
          msg::Welcome{1, 2, "w", 3},
          msg::PeerJoined{1, "w", "a", 5},
          msg::PeerLeft{1, 2, "b"},
          msg::Submit{1, small_graph(), 2},
          msg::Placed{1, 2, {{3, 4, 5}}, {6}},
          msg::Finished{1},
          msg::Failed{1, error},
          msg::Cancel{1},
          msg::Release{{1, 2, 3}},
          msg::WhoHas{1, {2, 3, 4}, true},
          msg::Holders{1, {2, 3}},
          msg::InfoRequest{1},
          msg::Info{1, {info, info}},
          Plan{1, small_graph(), {0, 1}, {{3, 4}}, {{1, 5}}, {{2, 0, 1}}, 6, true, 7, true, 8, -9, true},
          msg::RunDone{1, {{2, 3, 4, 5}}},
          msg::RunFailed{1, error, msg::RetryReason::scratch, 2},
          msg::Abort{1},
          msg::Offer{1},
          msg::Fetch{1, 2, 3, msg::Destination::client_gpu, SharedRows{{4, 5, 6}, 7, 8, 9}},
          msg::Missing{1},
          msg::Retire{},
          msg::Dismiss{error},
          msg::Shutdown{},
          msg::Tasks{{std::byte{1}, std::byte{2}}},
          msg::Received{1},
          msg::Forget{1},
          msg::Announce{1, true, 2, "f"},
          msg::Monitor{1, monitor::Sample{1, {2}, {{3, 4}}, {{"a", "b"}}, {{"w"}, {{5, 6}}}}},
          msg::Import{1, {2, 3}, {4, 5}}};
}

}  // namespace shoal::test
