#include "comm/link.hpp"

#include "core/descriptor.hpp"
#include "tests/support/errors.hpp"

#include <catch2/generators/catch_generators.hpp>

#include <fcntl.h>

#include <filesystem>
#include <thread>

namespace shoal {
namespace {

using namespace std::chrono_literals;

// One end of a link. It has no thread, so it moves only when the test lets it.
struct End {
  explicit End(const std::string& transports) : worker(open_ucx(settings_in_force({{"TLS", transports}}))) {}

  void open(const Link::Peer& peer) try {
    link = Link::open(worker, peer, "secret", {[](const Message&) {}, [this](const Error&) { ++losses; }});
  } catch (const Error&) {
    ++losses;  // the caller has gone since it asked
  }

  bool winds_up() {
    return test::eventually([this] {
      while (worker.progress()) continue;
      return losses == 1 && !worker.busy();
    });
  }

  int losses = 0;
  std::shared_ptr<Link> link;
  UcxWorker worker;
};

// A link in the making, with a chunk that waits to go over it.
struct Handshake {
  explicit Handshake(const std::string& transports)
      : listener(std::in_place, transports), caller(std::in_place, transports) {
    const auto accept = [this](ucp_conn_request_h request) { listener->open(request); };
    caller->open(resolve(listener->worker.listen("127.0.0.1:0", accept)));
    caller->link->send_chunk(1, chunk, Route::direct, [this](TransferOutcome end) { endings.push_back(end); });
  }

  // Lets the two take turns until this many have got somewhere. False if the chunk's send has ended by then.
  bool stop_after(int steps) {
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    for (int turn = 0; steps > 0 && endings.empty(); ++turn) {
      if (std::chrono::steady_clock::now() > deadline) FAIL("the handshake has stalled");
      std::this_thread::sleep_for(200us);  // so that UCX's own thread is likely to have done its part
      if ((turn % 2 == 0 ? caller : listener)->worker.progress()) --steps;
    }
    return endings.empty();
  }

  std::array<std::byte, 8> chunk{};
  std::vector<TransferOutcome> endings;
  std::optional<End> listener;
  std::optional<End> caller;
};

void at_every_step(const std::function<void(Handshake&)>& interrupt) {
  const std::string transports = GENERATE("tcp,posix", "tcp");
  for (int steps = 0;; ++steps) {
    CAPTURE(transports, steps);
    Handshake handshake(transports);
    if (!handshake.stop_after(steps)) {
      CHECK(handshake.endings == std::vector{TransferOutcome::done});
      CHECK(steps > 4);
      return;
    }
    interrupt(handshake);
  }
}

// A process that is killed loses its shared memory before its sockets close. Peers reach that memory through its
// descriptors in /proc. Returns how many there were.
int lose_shared_memory() {
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  int lost = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed_since;
    if (!std::filesystem::read_symlink(entry, closed_since).filename().string().starts_with("ucx_shm")) continue;
    if (dup2(nothing.get(), std::stoi(entry.path().filename())) >= 0) ++lost;
  }
  return lost;
}

}  // namespace

TEST_CASE("a link is lost if its peer's shared memory goes while it connects") {
  Handshake handshake("tcp,posix");
  REQUIRE(lose_shared_memory() > 0);
  handshake.stop_after(100);
  CHECK(handshake.caller->winds_up());
  CHECK(handshake.listener->winds_up());
  CHECK(handshake.endings == std::vector{TransferOutcome::lost});
}

TEST_CASE("a link is lost if its listener goes at any step of connecting") {
  at_every_step([](Handshake& handshake) {
    handshake.listener.reset();
    CHECK(handshake.caller->winds_up());
    CHECK(handshake.endings.size() == 1);
  });
}

TEST_CASE("a link is lost if its caller goes at any step of connecting") {
  at_every_step([](Handshake& handshake) {
    handshake.caller.reset();
    while (handshake.listener->worker.progress()) continue;  // it may yet accept the request
    if (handshake.listener->link || handshake.listener->losses > 0) CHECK(handshake.listener->winds_up());
  });
}

TEST_CASE("a link can be closed at any step of connecting, though its listener has stopped") {
  at_every_step([](Handshake& handshake) {
    handshake.caller->link->lose({Errc::cancelled, "closed"});
    CHECK(handshake.caller->winds_up());
    CHECK(handshake.endings.size() == 1);
  });
}

}  // namespace shoal
