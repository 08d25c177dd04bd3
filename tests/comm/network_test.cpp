#include "comm/network.hpp"

#include "comm/address.hpp"
#include "core/descriptor.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/party.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <future>
#include <numeric>
#include <thread>

namespace shoal {

using namespace std::chrono_literals;
using test::Party;

TEST_CASE("posted work runs whether the loop is polling, falling asleep or asleep") {
  Party party;
  int count = 0;
  const auto post_at_every_pace = [&] {
    for (int i = 0; i < 300; ++i) {
      party.in_turn([&] { return ++count; });
      std::this_thread::sleep_for(i * 5us);  // past both lengths of a spin
    }
  };
  post_at_every_pace();
  auto other = std::async(std::launch::async, post_at_every_pace);
  post_at_every_pace();
  other.get();
  CHECK(count == 900);
}

TEST_CASE("sending on a connection that has just been refused returns") {
  const auto nobody = Party().address;
  Party party;
  std::vector<LinkId> links;
  std::array<std::byte, 8> buffer{};
  const auto send_on_all = [&](TransferOutcome) {
    for (const auto link : links) party.network.send(link, msg::InfoRequest{1});
  };
  party.in_turn([&] {
    for (int i = 0; i < 8; ++i) links.push_back(party.network.connect(nobody));
    std::this_thread::sleep_for(20ms);                // so that the refusals are likely to be found together
    party.network.fetch(0, {}, buffer, send_on_all);  // of no link, so it ends ahead of the news of those
  });
  CHECK(party.sees([&] { return party.losses.size() == links.size(); }));
}

TEST_CASE("a connection that is half made when its listener goes does no harm") {
  for (int round = 0; round < 40; ++round) {
    std::optional<Network> network(std::in_place, UcxSettings{{"TLS", "tcp"}}, "secret", Network::Events{});
    const auto address = resolve(network->listen("127.0.0.1", 0));
    const Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
    REQUIRE(connect(socket.get(), address.get(), address.size_bytes) == 0);
    {
      const auto stopping = network->after(2ms, [&] { network->stop(); });
      network->run();
    }

    const std::array<char, 16> request{};  // UCX's header of one, without any data
    send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);
    std::this_thread::sleep_for(round * 20us);  // so that UCX reads it before, during or after the end
    network.reset();
    std::array<char, 64> answer{};
    CHECK(test::eventually([&] {
      const auto got = recv(socket.get(), answer.data(), answer.size(), MSG_DONTWAIT);
      return got == 0 || (got < 0 && errno != EAGAIN);
    }));
  }
}

TEST_CASE("the buffer of a fetch is held back only if its sender may still write to it, and not for ever") {
  Party party;
  const auto held_after = [&](TransferOutcome outcome) {
    return party.in_turn([&] {
      const auto buffer = std::make_shared<int>();
      party.network.hold_back(buffer, outcome);
      return std::weak_ptr(buffer);
    });
  };
  for (const auto outcome : {TransferOutcome::done, TransferOutcome::missing, TransferOutcome::lost}) {
    CHECK(held_after(outcome).expired());
  }
  const auto abandoned = held_after(TransferOutcome::abandoned);
  const auto cut_off = held_after(TransferOutcome::cut_off);
  CHECK(test::eventually([&] { return cut_off.expired(); }));
  CHECK_FALSE(abandoned.expired());
}

TEST_CASE("a buffer stays held back when its network has gone") {
  auto buffer = std::make_shared<int>();
  const std::weak_ptr held(buffer);
  {
    Party party;
    party.in_turn([&] { party.network.hold_back(std::move(buffer), TransferOutcome::abandoned); });
  }
  CHECK_FALSE(held.expired());
}

TEST_CASE("small messages do not overtake large ones") {
  const auto* transports = GENERATE("tcp", "tcp,sm");
  Party server(transports);
  Party client(transports);
  const auto link = client.connect(server.address);
  client.in_turn([&] {
    for (RequestId i = 0; i < 20; ++i)
      client.network.send(link, msg::Holders{i, std::vector<WorkerId>(i % 2 == 0 ? 1'000'000 : 1)});
  });
  REQUIRE(server.sees([&] { return server.messages.size() == 20; }));
  for (RequestId i = 0; i < 20; ++i) CHECK(std::get<msg::Holders>(server.messages[i]).request == i);
}

TEST_CASE("closing a link ends its transfers, though the peer's queue is full and nobody reads it") {
  const auto* transports = GENERATE("tcp", "tcp,sm");
  const std::vector<std::byte> chunk(5'000'000);
  std::optional<TransferOutcome> outcome;
  Party sender(transports);
  Party frozen(transports);
  const auto link = sender.connect(frozen.address);
  sender.in_turn([&] { sender.network.send(link, msg::InfoRequest{1}); });
  REQUIRE(frozen.sees([&] { return frozen.messages.size() == 1; }));
  frozen.in_turn([&] { frozen.network.send(frozen.last_link, msg::InfoRequest{2}); });
  REQUIRE(sender.sees([&] { return sender.messages.size() == 1; }));

  std::atomic<bool> is_frozen = false;
  std::promise<void> thaw;  // by going out of scope
  frozen.network.post([&is_frozen, thawed = thaw.get_future().share()] {
    is_frozen = true;
    thawed.wait();
  });
  REQUIRE(test::eventually([&] { return is_frozen.load(); }));
  sender.in_turn([&] {
    sender.network.send_chunk(link, 1, chunk, Route::direct, [&](auto ended) { outcome = ended; });
    for (int i = 0; i < 5000; ++i) sender.network.send(link, msg::InfoRequest{3});
    sender.network.close(link, {Errc::cancelled, "enough"});
  });
  CHECK(sender.sees([&] { return outcome == TransferOutcome::lost; }));
}

TEST_CASE("a fetch ends with the chunk, with missing, or with the link") {
  const auto* transports = GENERATE("tcp", "tcp,sm");
  const auto route = GENERATE(Route::direct, Route::host_to_gpu);
  const std::size_t size = GENERATE(0, 8, 5'000'000);
  std::vector<std::uint8_t> sent(size);
  std::iota(sent.begin(), sent.end(), 1);
  std::vector<std::uint8_t> received(size);
  std::map<TransferId, TransferOutcome> outcomes;

  Party fetcher(transports);
  {
    Party holder(transports);
    const auto link = fetcher.connect(holder.address);
    fetcher.in_turn([&] {
      for (const TransferId id : {1, 2, 3}) {
        fetcher.network.fetch(link, {0, 0, id}, std::as_writable_bytes(std::span(received)),
                              [&, id](auto outcome) { outcomes[id] = outcome; });
      }
    });
    REQUIRE(holder.sees([&] { return holder.messages.size() == 3; }));
    holder.in_turn([&] {
      holder.network.send_chunk(holder.last_link, 1, std::as_bytes(std::span(sent)), route, [](auto) {});
      holder.network.send(holder.last_link, msg::Missing{2});
    });
    REQUIRE(fetcher.sees([&] { return outcomes.size() == 2; }));
  }
  REQUIRE(fetcher.sees([&] { return !fetcher.losses.empty(); }));
  CHECK((received == sent));
  CHECK(outcomes ==
        decltype(outcomes){{1, TransferOutcome::done}, {2, TransferOutcome::missing}, {3, TransferOutcome::lost}});
}

TEST_CASE("a peer with the wrong token is told so, and is not heard") {
  Party server;
  Party stranger("tcp,sm", "guess");
  const auto link = stranger.connect(server.address);
  stranger.in_turn([&] { stranger.network.send(link, msg::ClientJoin{}); });
  REQUIRE(stranger.sees([&] { return !stranger.losses.empty(); }));
  CHECK(stranger.losses[0].code() == Errc::permission_denied);
  REQUIRE(server.sees([&] { return !server.losses.empty(); }));
  CHECK(server.messages.empty());
}

TEST_CASE("connecting to a closed port is a lost link") {
  Party client;
  client.connect(std::string(Party().address));
  REQUIRE(client.sees([&] { return !client.losses.empty(); }));
  CHECK(client.losses[0].code() == Errc::connection_lost);
}

TEST_CASE("a watched peer that stops answering is lost") {
  Party server;
  Party client;
  const auto link = client.connect(server.address);
  std::promise<void> thaw;
  server.network.post([frozen = thaw.get_future().share()] { frozen.wait(); });
  client.in_turn([&] { client.network.monitor(link, 50ms); });
  const bool lost = client.sees([&] { return !client.losses.empty(); });
  thaw.set_value();
  REQUIRE(lost);
  CHECK(std::string(client.losses[0].what()) == "no answer for 50 ms");
}

}  // namespace shoal
