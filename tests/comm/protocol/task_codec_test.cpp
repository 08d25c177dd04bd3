#include "comm/protocol/task_arguments.hpp"
#include "comm/protocol/task_messages.hpp"
#include "tests/support/errors.hpp"

#include <random>

namespace shoal::tasks {
namespace {

std::vector<TaskMessage> one_of_each() {
  const Kind kind{Mode::run, {"f", "int(int)", "/lib.so", "ab", 7}, {"worker-0"}, -1, 2};
  const Value value{"v", 1, 2, 3, true};
  return {Orders{{kind}, {{1, 0, "a", {2, 3}, 4}}, {5}, {6}, {{7, 8}}},
          Results{{{1, Result::Status::failed, Errc::io, value}}},
          Assignments{{"/lib.so"}, {{5, 6, 7}}, {1}, {value}, {kind, kind}, {{2, 3, 1, true, "a", {value}}}, {4}},
          Reports{{1}, {{2, 3}}, {{4, Report::Status::overdue, Errc::io, "b", 5, 6, true}}}, Offer{1, 2}};
}

}  // namespace

TEST_CASE("every message about futures survives the wire") {
  const auto messages = one_of_each();
  REQUIRE(messages.size() == std::variant_size_v<TaskMessage>);
  for (const auto& message : messages) {
    const auto decoded = decode(encode(message));
    CHECK(decoded.index() == message.index());
    CHECK((encode(decoded).bytes == encode(message).bytes));
  }
}

TEST_CASE("a damaged message about futures decodes or throws") {
  std::mt19937 random(1);
  int refused = 0;
  for (const auto& message : one_of_each()) {
    for (int i = 0; i < 2000; ++i) {
      auto damaged = encode(message);
      damaged.bytes[random() % damaged.bytes.size()] = static_cast<std::byte>(random());
      if (i % 10 == 0) damaged.bytes.resize(random() % damaged.bytes.size());
      try {
        decode(damaged);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 3000);
  CHECK_FAILS(invalid_argument, "no kind", decode(encode(Orders{.tasks = {{}}})));
  CHECK_FAILS(invalid_argument, "past the limit", decode(encode(Offer{1, max_array_bytes + 1})));
  CHECK_FAILS(invalid_argument, "add up", decode(encode(Orders{.kinds = {{Mode::lend}}, .tasks = {{}}})));
}

TEST_CASE("packed arguments come back in order, and must add up") {
  const auto packed = pack_arguments("onetwo", std::vector<std::size_t>{3, 3, 6});
  std::vector<std::string_view> stretches;
  unpack_arguments(packed, 3, stretches);
  CHECK((stretches == std::vector<std::string_view>{"one", "", "two", ""}));
  CHECK_FAILS(invalid_argument, "add up", unpack_arguments(packed, 4, stretches));
  CHECK_FAILS(invalid_argument, "add up", unpack_arguments(packed.substr(1), 3, stretches));
  CHECK_FAILS(invalid_argument, "add up", unpack_arguments("", 1, stretches));
}

}  // namespace shoal::tasks
