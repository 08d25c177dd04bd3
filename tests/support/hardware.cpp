#include "tests/support/hardware.hpp"

#include "cluster/gpus.hpp"

namespace shoal::test {

void require_gpus(int count) {
  static const auto workers = choose_workers({}, this_machine(DeviceKind::automatic));
  if (workers[0].device != DeviceKind::cuda || std::ssize(workers) < count) SKIP("needs " << count << " GPU(s)");
}

}  // namespace shoal::test
