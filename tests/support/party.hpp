#pragma once

#include "comm/network.hpp"
#include "tests/support/errors.hpp"

#include <future>
#include <thread>

namespace shoal::test {

// A network on a thread of its own, that records what it hears.
class Party {
 public:
  explicit Party(const std::string& transports = "tcp,sm", const std::string& token = "secret")
      : network({{"TLS", transports}}, token,
                {.message =
                     [this](LinkId link, Message message) {
                       last_link = link;
                       messages.push_back(std::move(message));
                     },
                 .lost = [this](LinkId, const Error& reason) { losses.push_back(reason); }}),
        address(network.listen("127.0.0.1", 0)),
        thread_([this] { network.run(); }) {}
  ~Party() {
    network.post([this] { network.stop(); });
  }

  template <class Work>
  auto in_turn(const Work& work) {
    std::packaged_task task(work);
    network.post([&] { task(); });
    return task.get_future().get();
  }
  bool sees(const std::function<bool()>& condition) {
    return eventually([&] { return in_turn(condition); });
  }
  LinkId connect(const std::string& to) {
    return in_turn([&] { return network.connect(to); });
  }

  std::vector<Message> messages;
  std::vector<Error> losses;
  LinkId last_link = 0;
  Network network;
  std::string address;

 private:
  std::jthread thread_;
};

}  // namespace shoal::test
