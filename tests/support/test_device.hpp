#pragma once

#include "device/device.hpp"
#include "tests/support/hardware.hpp"

namespace shoal::test {

// A device in this process. Every buffer is an allocation of its own, so that a sanitizer sees its edges.
class TestDevice {
 public:
  explicit TestDevice(DeviceKind kind) : device_(open_device(kind)) {}

  Device& get() const { return *device_; }

  template <class T>
  std::byte* upload(const std::vector<T>& values) const {
    auto* data = device_->allocate_slab(std::ssize(values) * sizeof(T));
    device_->copy(data, reinterpret_cast<const std::byte*>(values.data()), std::ssize(values) * sizeof(T));
    device_->finish();
    return data;
  }

  // Filled with a pattern that no test expects.
  std::byte* poisoned(std::int64_t size_bytes) const { return upload(std::vector<std::uint8_t>(size_bytes, 0xAB)); }

  template <class T>
  std::vector<T> download(const std::byte* data, std::int64_t count) const {
    std::vector<T> values(count);
    device_->copy(reinterpret_cast<std::byte*>(values.data()), data, count * sizeof(T));
    device_->finish();
    return values;
  }

  void run(const Kernel& kernel, std::vector<Piece> pieces) const {
    const Launch launch{&kernel, std::move(pieces)};
    device_->run({&launch, 1});
  }

 private:
  std::unique_ptr<Device> device_;
};

}  // namespace shoal::test
