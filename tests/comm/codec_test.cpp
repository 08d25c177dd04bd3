#include "comm/codec.hpp"

#include "comm/address.hpp"
#include "tests/support/errors.hpp"

#include <random>

namespace shoal {
namespace {

Graph small_graph() {
  Graph graph{.kernels = {{1, 2}}, .stored = {{7, 3}}};
  const auto stored = graph.add({.size_bytes = 8, .source = Source::stored});
  graph.outputs.push_back({graph.add({.size_bytes = 16}, {&stored, 1}, Words{4, 5}), Fate::keep});
  return graph;
}

std::vector<Message> one_of_each() {
  const Error error(Errc::data_lost, "gone");
  const WorkerInfo info{.name = "w", .pid = 4, .memory = {.limit_bytes = 9}, .ucx_config = {{"TLS", "tcp"}}};
  return {msg::Hello{"secret"},
          msg::Refused{error},
          msg::ClientJoin{},
          msg::WorkerJoin{info},
          msg::Welcome{1, 2, "w", 3},
          msg::PeerJoined{1, "w", "a"},
          msg::PeerLeft{1, 2, "b"},
          msg::Submit{1, small_graph()},
          msg::Placed{1, 2, {{3, 4, 5}}, {6}},
          msg::Finished{1},
          msg::Failed{1, error},
          msg::Cancel{1},
          msg::Release{{1, 2, 3}},
          msg::WhoHas{1, {2, 3, 4}},
          msg::Holders{1, {2, 3}},
          msg::InfoRequest{1},
          msg::Info{1, {info, info}},
          Plan{1, small_graph(), {0, 1}, {{3, 4}}, {{1, 5}}, {{2, 0, 1}}, 6, true, 7},
          msg::RunDone{1},
          msg::RunFailed{1, error, msg::Setback::scratch, 2},
          msg::Abort{1},
          msg::Offer{1},
          msg::Fetch{1, 2, 3, msg::Destination::client_gpu},
          msg::Missing{1},
          msg::Retire{},
          msg::Dismiss{error},
          msg::Shutdown{},
          msg::Tasks{{std::byte{1}, std::byte{2}}},
          msg::Received{1},
          msg::Forget{1},
          msg::Announce{1, true, 2, "f"}};
}

std::vector<std::byte> bytes_of(const Message& message) {
  const auto encoded = encode_message(message);
  return {encoded.bytes.begin(), encoded.bytes.end()};
}

}  // namespace

TEST_CASE("every message survives the wire") {
  const auto messages = one_of_each();
  REQUIRE(messages.size() == std::variant_size_v<Message>);
  for (std::size_t kind = 0; kind < messages.size(); ++kind) {
    const auto decoded = decode_message(bytes_of(messages[kind]));
    CHECK(decoded.index() == kind);
    CHECK((bytes_of(decoded) == bytes_of(messages[kind])));
  }
}

TEST_CASE("a damaged message decodes or throws") {
  std::mt19937 random(1);
  int refused = 0;
  for (const auto& message : one_of_each()) {
    for (int i = 0; i < 500; ++i) {
      auto bytes = bytes_of(message);
      bytes[random() % bytes.size()] = static_cast<std::byte>(random());
      if (i % 10 == 0) bytes.resize(random() % bytes.size());
      try {
        decode_message(bytes);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 3000);
}

TEST_CASE("a graph with a cycle is refused on receipt") {
  auto graph = small_graph();
  graph.inputs[0] = 1;
  CHECK_FAILS(invalid_argument, "before its input", decode_message(bytes_of(msg::Submit{1, graph})));
}

TEST_CASE("addresses are read with or without their scheme") {
  CHECK(format_address(resolve("127.0.0.1:80").storage) == "ucx://127.0.0.1:80");
  CHECK(format_address(resolve("ucx://[::1]:65535").storage) == "ucx://[::1]:65535");
  for (const auto* bad : {"", "127.0.0.1", ":80", "127.0.0.1:65536", "tcp://127.0.0.1:80", "127.0.0.1:80x"}) {
    CHECK_FAILS(invalid_argument, "is not an address", resolve(bad));
  }
}

}  // namespace shoal
