#include "client/client_device.hpp"

#include "core/byte_size.hpp"

#include <future>
#include <map>

namespace shoal {

std::shared_ptr<ClientDevice> ClientDevice::of(std::optional<int> gpu) {
  if (!gpu) return std::make_shared<ClientDevice>(gpu);
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<ClientDevice>> opened;
  const std::scoped_lock lock(mutex);
  auto device = opened[*gpu].lock();
  if (!device) opened[*gpu] = device = std::make_shared<ClientDevice>(gpu);
  return device;
}

ClientDevice::ClientDevice(std::optional<int> gpu)
    : device_(gpu ? std::async(std::launch::async, open_device, DeviceKind::cuda, std::to_string(*gpu)).get()
                  : open_device(DeviceKind::cpu)) {
  if (gpu) thread_.emplace(*device_);
}

HostMemory ClientDevice::allocate(std::int64_t size_bytes) {
  if (!thread_) return allocate_host(size_bytes);
  std::byte* slab = nullptr;
  run([&](Device& device) { slab = device.allocate_slab(std::max<std::int64_t>(size_bytes, 1)); });
  if (slab == nullptr)
    fail(Errc::out_of_memory, "the client's GPU has no room for a copy of {}", format_bytes(size_bytes));
  return {slab, [self = shared_from_this()](std::byte* start) {
            self->thread_->submit([start](Device& device) { device.free_slab(start); }, [](const auto&) {});
          }};
}

HostMemory ClientDevice::download(std::span<const std::byte> bytes) {
  auto host = allocate_host(std::ssize(bytes));
  run([&](Device& device) { device.copy(host.get(), bytes.data(), std::ssize(bytes)); });
  return host;
}

void ClientDevice::copy(DType dtype, std::vector<Piece> pieces) {
  const Kernel kernel = Program{{{Opcode::load, dtype}}};
  const Launch launch{&kernel, std::move(pieces)};
  run([&](Device& device) {
    device.finish_everything();
    device.run({&launch, 1});
  });
}

void ClientDevice::run(const DeviceThread::Job& job) {
  if (!thread_) return job(*device_);
  const auto outcome = std::make_shared<std::promise<std::optional<Error>>>();
  auto ended = outcome->get_future();
  thread_->submit(job, [outcome](std::optional<Error> error) { outcome->set_value(std::move(error)); });
  if (const auto error = ended.get()) throw Error(*error);
}

}  // namespace shoal
