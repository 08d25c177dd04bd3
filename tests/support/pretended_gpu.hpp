#pragma once

#include "device/device.hpp"

#include <cstring>
#include <functional>
#include <utility>
#include <vector>

namespace shoal {

// As on a GPU, a copy happens only after its call has returned. The addresses of its chunk are not where the bytes are,
// so whatever reads or writes them directly gets wrong values.
class PretendedGpu final : public Device {
 public:
  explicit PretendedGpu(std::size_t size_bytes) : addresses(size_bytes), memory(size_bytes) {}

  const DeviceInfo& info() const override { return info_; }
  void attach_thread() const override {}
  std::byte* allocate_slab(std::int64_t /*size_bytes*/) override { return nullptr; }
  void free_slab(std::byte* /*start*/) override {}
  void run(std::span<const Launch> /*launches*/) override {}
  void mark() override {}
  bool pass_mark() override { return true; }

  HostMemory allocate_staging(std::int64_t size_bytes) override {
    staged_bytes += size_bytes;
    return allocate_host(size_bytes);
  }

  void copy(std::byte* to, const std::byte* from, std::int64_t size_bytes) override {
    pending_.emplace_back([=, this] { std::memcpy(resolved(to), resolved(from), size_bytes); });
    ++copies;
  }

  void finish() override {
    for (const auto& copy : std::exchange(pending_, {})) copy();
  }

  std::vector<std::byte> addresses;
  std::vector<std::byte> memory;
  std::int64_t staged_bytes = 0;
  int copies = 0;

 private:
  template <class Byte>
  Byte* resolved(Byte* address) {
    const auto offset = reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(addresses.data());
    return offset < memory.size() ? &memory[offset] : address;
  }

  DeviceInfo info_{.kind = DeviceKind::cuda};
  std::vector<std::function<void()>> pending_;
};

}  // namespace shoal
