#include "storage/tables/parallel_reads.hpp"

#include "core/os/awaited.hpp"
#include "tests/support/errors.hpp"

#include <latch>
#include <thread>

namespace shoal {
namespace {

TEST_CASE("a caller that has run out of reads still interrupts the stalled read of another thread") {
  const auto caller = std::this_thread::get_id();
  std::latch both_started(2);
  bool is_interrupted = false;
  const Supervisor supervisor([&] { return is_interrupted; });
  const auto job = [&](std::int64_t) {
    both_started.arrive_and_wait();
    if (std::this_thread::get_id() == caller) {
      is_interrupted = true;
      return;
    }
    while (!Supervisor::current()->wants_stop()) std::this_thread::yield();
  };
  CHECK_FAILS(cancelled, "cancelled", read_in_parallel(2, job));
}

}  // namespace
}  // namespace shoal
