#include "core/os/parallel_for.hpp"

#include "core/os/awaited.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace shoal {

void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t index)>& job) {
  std::atomic<std::int64_t> next = 0;
  std::mutex mutex;
  auto failed_index = count;
  std::exception_ptr failure;
  const auto work = [&] {
    for (auto index = next++; index < count; index = next++) {
      try {
        job(index);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (index > failed_index) continue;
        failed_index = index;
        failure = std::current_exception();
      }
    }
  };
  Awaited all_done;
  std::atomic<int> working = 1;
  const auto work_to_end = [&] {
    work();
    if (--working == 0) all_done.set();
  };
  std::vector<std::jthread> others;
  while (std::ssize(others) + 1 < std::min<std::int64_t>(count, threads)) {
    try {
      ++working;
      others.emplace_back(work_to_end);
    } catch (const std::system_error&) {
      --working;
      break;  // the threads that there are do all the jobs
    }
  }
  work_to_end();
  // Unlike a join, this goes on asking the thread's Supervisor, which can then tell the other jobs to stop.
  all_done.wait([] {});
  others.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace shoal
