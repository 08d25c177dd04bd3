#include "tests/support/errors.hpp"

#include <chrono>
#include <thread>

namespace shoal::test {

void check_fails(Errc code, const std::string& text, const std::function<void()>& action) {
  try {
    action();
    FAIL_CHECK("nothing was thrown");
  } catch (const Error& error) {
    INFO("message: " << error.what() << "\nexpected in it: " << text);
    CHECK(to_string(error.code()) == to_string(code));
    CHECK(std::string(error.what()).find(text) != std::string::npos);
  }
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace shoal::test
