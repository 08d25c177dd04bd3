#include "comm/queues.hpp"

#include "scheduler/scheduler.hpp"
#include "tests/support/party.hpp"
#include "tests/support/trap_page.hpp"

#include <filesystem>

namespace shoal {
namespace {

using namespace std::chrono_literals;
using test::Party;

std::size_t heard_by(Party& party) {
  return party.in_turn([&] { return party.messages.size(); });
}

// Whether a message gets from the caller to the listener, and one back.
bool converse(Party& caller, Party& listener, LinkId link) {
  const auto at_listener = heard_by(listener);
  const auto at_caller = heard_by(caller);
  caller.in_turn([&] { caller.network.send(link, msg::InfoRequest{1}); });
  if (!listener.sees([&] { return listener.messages.size() > at_listener; })) return false;
  listener.in_turn([&] { listener.network.send(listener.last_link, msg::InfoRequest{2}); });
  return caller.sees([&] { return caller.messages.size() > at_caller; });
}

// Needs a TrapPage.
void stop_in_the_middle_of_a_send(Party& party) {
  party.network.post([&party] {
    party.network.send_chunk(party.last_link, 1, test::TrapPage::bytes(), Route::direct, [](TransferOutcome) {});
  });
  REQUIRE(test::eventually(test::TrapPage::has_caught));
}

void skip_without_room() {
  if (!Queues::has_room_to_spare()) SKIP("/dev/shm is too small for a queue for each caller");
}

// Of this process. Each queue has a few.
std::ptrdiff_t shared_segments() {
  return std::ranges::count_if(std::filesystem::directory_iterator("/proc/self/fd"), [](const auto& entry) {
    std::error_code closed_since;
    return std::filesystem::read_symlink(entry, closed_since).filename().string().starts_with("ucx_shm");
  });
}

}  // namespace

TEST_CASE("a peer that stops in the middle of a send blocks only the links that are apart, and not for ever") {
  Party client;
  Party scheduler;
  Party healthy;
  Party stopping;
  const auto to_scheduler = client.connect(scheduler.address);
  client.in_turn([&] { client.network.keep_later_links_apart(); });
  const auto to_healthy = client.connect(healthy.address);
  const auto to_stopping = client.connect(stopping.address);
  REQUIRE(converse(client, scheduler, to_scheduler));
  REQUIRE(converse(client, healthy, to_healthy));
  REQUIRE(converse(client, stopping, to_stopping));

  const test::TrapPage trap;
  stop_in_the_middle_of_a_send(stopping);
  CHECK(converse(client, scheduler, to_scheduler));
  client.in_turn([&] {
    client.network.monitor(to_scheduler, 1h);
    client.network.monitor_the_rest(1s);
    client.network.close(to_stopping, {Errc::connection_lost, "it has left"});
  });
  CHECK(client.sees([&] { return client.losses.size() == 2; }));
  CHECK(converse(client, healthy, client.connect(healthy.address)));
  CHECK(converse(client, scheduler, to_scheduler));
}

TEST_CASE("a scheduler goes on when a peer stops in the middle of a send") {
  skip_without_room();
  const Scheduler scheduler({.token = "secret"});
  const auto is_answered = [](Party& party, LinkId link, const Message& message) {
    const auto before = heard_by(party);
    party.in_turn([&] { party.network.send(link, message); });
    return party.sees([&] { return party.messages.size() > before; });
  };
  Party earlier;
  Party stopping;
  Party later;
  const auto link = earlier.connect(scheduler.address());
  REQUIRE(is_answered(earlier, link, msg::ClientJoin{}));
  REQUIRE(is_answered(stopping, stopping.connect(scheduler.address()), msg::ClientJoin{}));

  const test::TrapPage trap;
  stop_in_the_middle_of_a_send(stopping);
  CHECK(is_answered(earlier, link, msg::InfoRequest{1}));
  CHECK(is_answered(later, later.connect(scheduler.address()), msg::ClientJoin{}));
}

TEST_CASE("callers past the limit share queues, but not one whose peer has been lost") {
  skip_without_room();
  Party listener("tcp,posix");
  listener.in_turn([&] { listener.network.keep_callers_apart(); });
  Party callers("tcp,posix");
  const auto call = [&] { return converse(callers, listener, callers.connect(listener.address)); };
  for (std::size_t i = 0; i < Queues::max_for_callers; ++i) REQUIRE(call());
  const auto at_the_limit = shared_segments();
  for (std::size_t i = 0; i < Queues::max_for_callers; ++i) REQUIRE(call());
  CHECK(shared_segments() == at_the_limit);

  Party stopping("tcp,posix");
  REQUIRE(converse(stopping, listener, stopping.connect(listener.address)));
  const test::TrapPage trap;
  stop_in_the_middle_of_a_send(stopping);
  listener.in_turn([&] { listener.network.close(listener.last_link, {Errc::connection_lost, "it has left"}); });
  REQUIRE(listener.sees([&] { return listener.losses.size() == 1; }));
  for (std::size_t i = 0; i < Queues::max_for_callers; ++i) REQUIRE(call());
}

TEST_CASE("a caller's queue goes with its link, at whatever step of connecting") {
  skip_without_room();
  Party listener("tcp,posix");
  listener.in_turn([&] { listener.network.keep_callers_apart(); });
  Party caller("tcp,posix");
  const auto before = shared_segments();
  for (int round = 0; round < 60; ++round) {
    const auto link = caller.connect(listener.address);
    std::this_thread::sleep_for(round * 250us);  // so that it leaves at every step
    caller.in_turn([&] { caller.network.close(link, {Errc::cancelled, "enough"}); });
  }
  const auto last = caller.connect(listener.address);
  REQUIRE(converse(caller, listener, last));
  CHECK(shared_segments() > before);
  caller.in_turn([&] { caller.network.close(last, {Errc::cancelled, "enough"}); });
  CHECK(test::eventually([&] { return shared_segments() == before; }));
}

}  // namespace shoal
