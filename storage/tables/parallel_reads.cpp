#include "storage/tables/parallel_reads.hpp"

#include "core/base/fail.hpp"
#include "core/os/awaited.hpp"
#include "core/os/parallel_for.hpp"
#include "core/os/system.hpp"

#include <algorithm>
#include <thread>

namespace shoal {
namespace {

// Some of a job's time is spent waiting for a disk or a server.
constexpr int min_threads = 4;
constexpr int max_threads = 32;

}  // namespace

void read_in_parallel(std::int64_t count, const std::function<void(std::int64_t index)>& job) {
  const auto* outer = Supervisor::current();
  std::atomic<bool> is_stopped = false;
  const auto wants_stop = [&, caller = std::this_thread::get_id()] {
    if (outer != nullptr && std::this_thread::get_id() == caller && !is_stopped && outer->wants_stop())
      is_stopped = true;
    return is_stopped.load();
  };
  const auto heed_stop = [&] {
    if (wants_stop()) fail(Errc::cancelled, "the call was cancelled");
  };
  static const int threads = std::clamp(usable_cpus(), min_threads, max_threads);
  const Supervisor of_caller(wants_stop);
  parallel_for(count, threads, [&](std::int64_t index) {
    heed_stop();
    const Supervisor of_job(wants_stop);
    job(index);
  });
  if (is_stopped) heed_stop();
}

}  // namespace shoal
