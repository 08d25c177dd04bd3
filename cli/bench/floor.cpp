// Times the one bare call that a workload cannot beat.
#include "cli/bench/measure.hpp"
#include "core/os/log.hpp"
#include "device/device.hpp"
#include "routines/matmul/matmul.hpp"

#include <algorithm>

namespace shoal::cli {

std::optional<double> floor_ms(Floor floor, const Problem& problem, const std::string& gpu_uuid) {
  try {
    const auto device = open_device(DeviceKind::cuda, gpu_uuid);
    const auto n = problem.size;
    // Real values: work on zeros can run faster.
    const auto new_array = [&](std::uint64_t seed) {
      auto* data = device->allocate_slab(problem.bytes());
      if (data == nullptr) fail(Errc::out_of_memory, "the GPU has no room for its arrays");
      const Kernel normals = Draw{.seed = seed, .first = 10};
      const Launch fill{&normals, {{.shape = {n * n}, .views = {{.strides = {1}, .data = data}, {.strides = {1}}}}}};
      device->run({&fill, 1});
      return data;
    };
    const bool copies = floor != Floor::matrix_product;
    const auto* a = new_array(1);
    const auto* b = copies ? nullptr : new_array(2);
    const auto pinned = floor == Floor::download ? device->allocate_staging(problem.bytes()) : nullptr;
    auto* output = pinned ? pinned.get() : new_array(3);

    std::vector<double> times(copies ? 25 : 7);
    std::ranges::generate(times, [&] {
      return time_ms([&] {
        copies ? device->copy(output, a, problem.bytes())
               : matmul_on_gpu(*device, {{1, n, n, n, DType::float64, false, false, false, a, b, output}});
        device->finish();
      });
    });
    return percentile(times, 0.5) / (floor == Floor::read ? 2 : 1);
  } catch (const Error& error) {
    logging::warning("cannot measure a floor: {}", error.what());
    return {};
  }
}

}  // namespace shoal::cli
