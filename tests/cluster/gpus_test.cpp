#include "cluster/gpus.hpp"

#include "tests/support/errors.hpp"

namespace shoal {
namespace {

using Texts = std::vector<std::string>;

Texts visible(const ClusterOptions& options, const Machine& machine) {
  Texts lists;
  for (const auto& slot : choose_workers(options, machine)) {
    lists.push_back(slot.device == DeviceKind::cpu ? "cpu" : slot.visible_devices);
  }
  return lists;
}

}  // namespace

TEST_CASE("each GPU gets a worker, which sees its own first") {
  CHECK(visible({}, {3}) == Texts{"0,1,2", "1,0,2", "2,0,1"});
  CHECK(visible({}, {4, "3,1"}) == Texts{"3,1", "1,3"});
  CHECK(visible({}, {4, " GPU-ab12 , MIG-cd34 ,"}) == Texts{"GPU-ab12,MIG-cd34", "MIG-cd34,GPU-ab12"});
  CHECK(visible({}, {4, "1,-1,2"}) == Texts{"1"});
  CHECK(visible({}, {2, "1,7,0"}) == Texts{"1"});
  CHECK(visible({.gpus = {2, "GPU-ab12"}}, {4, "0"}) == Texts{"2,GPU-ab12", "GPU-ab12,2"});
}

TEST_CASE("without a visible GPU the workers are CPUs, unless GPUs were asked for") {
  CHECK(visible({}, {4, "", 2}) == Texts{"cpu", "cpu"});
  CHECK(visible({.n_workers = 1}, {0, "GPU-ab12", 8}) == Texts{"cpu"});
  CHECK_FAILS(unavailable, "no NVIDIA GPU or driver", choose_workers({.device = DeviceKind::cuda}, {0}));
  CHECK_FAILS(unavailable, "CUDA_VISIBLE_DEVICES", choose_workers({.device = DeviceKind::cuda}, {1, ""}));
  CHECK_FAILS(unavailable, "no GPU 2", choose_workers({.gpus = {2}}, {2}));
  CHECK_FAILS(invalid_argument, "names no GPU", Gpu("first"));
}

TEST_CASE("more workers than GPUs share them") {
  const auto slots = choose_workers({.n_workers = 3}, {2});
  CHECK(std::vector{slots[0].sharing, slots[1].sharing, slots[2].sharing} == std::vector{2, 1, 2});
}

TEST_CASE("a memory limit is bytes or a fraction") {
  for (const auto& limit :
       {MemoryLimit(500), MemoryLimit(0.5), MemoryLimit("0.5"), MemoryLimit("0.5kB"), MemoryLimit("500")}) {
    CHECK(limit.bytes(1000) == 500);
    CHECK(MemoryLimit(to_string(limit)).bytes(1000) == 500);
  }
  CHECK(MemoryLimit("1").bytes(1000) == 1000);
  CHECK_FAILS(invalid_argument, "not a fraction", MemoryLimit("1.5"));
  CHECK_FAILS(invalid_argument, "not positive", MemoryLimit(0));
}

}  // namespace shoal
