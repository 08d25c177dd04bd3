#pragma once

#include <csignal>
#include <cstddef>
#include <span>

namespace shoal::test {

// Memory whose reader is held, as if its process had stopped there, until this is destroyed. One at a time.
class TrapPage {
 public:
  TrapPage();
  ~TrapPage();
  TrapPage(const TrapPage&) = delete;
  TrapPage& operator=(const TrapPage&) = delete;

  static std::span<const std::byte> bytes();
  static bool has_caught();

 private:
  struct sigaction before_{};
};

}  // namespace shoal::test
