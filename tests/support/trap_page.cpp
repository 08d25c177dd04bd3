#include "tests/support/trap_page.hpp"

#include <poll.h>
#include <sys/mman.h>

#include <array>
#include <atomic>

namespace shoal::test {
namespace {

alignas(4096) std::array<std::byte, 4096> page{};
std::atomic<bool> caught = false;
std::atomic<bool> released = false;

}  // namespace

TrapPage::TrapPage() {
  caught = released = false;
  struct sigaction hold{};
  hold.sa_handler = [](int) {
    caught = true;
    while (!released) poll(nullptr, 0, 1);
  };
  sigaction(SIGSEGV, &hold, &before_);
  mprotect(page.data(), page.size(), PROT_NONE);
}

TrapPage::~TrapPage() {
  mprotect(page.data(), page.size(), PROT_READ | PROT_WRITE);
  released = true;
  sigaction(SIGSEGV, &before_, nullptr);
}

std::span<const std::byte> TrapPage::bytes() { return page; }

bool TrapPage::has_caught() { return caught; }

}  // namespace shoal::test
