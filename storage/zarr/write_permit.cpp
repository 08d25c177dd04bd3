#include "storage/zarr/write_permit.hpp"

#include "core/base/fail.hpp"
#include "core/os/awaited.hpp"
#include "core/os/system.hpp"
#include "storage/zarr/file_lock.hpp"

#include <fcntl.h>

namespace shoal {
namespace {

using Clock = std::chrono::steady_clock;

// In an object store each look costs a request, so a task relies on one for this long.
constexpr std::chrono::milliseconds trusted_time{250};
// For the workers' last changes, and for a store that has stopped answering.
constexpr std::chrono::seconds max_withdrawal_time{5};

bool is_there(const ObjectStore& store, const std::string& key) {
  const ObjectRequest request{.key = key, .limit_bytes = 1024};
  bool found = false;
  store.get({&request, 1}, [&](std::size_t, const Object* object) { found = object != nullptr; });
  return found;
}

}  // namespace

Withdrawals::~Withdrawals() { std::this_thread::sleep_until(trusted_until); }

WritePermit::WritePermit(std::shared_ptr<ObjectStore> store, Withdrawals& withdrawals)
    : store_(std::move(store)), withdrawals_(withdrawals), key_(fmt::format(".shoal-{:016x}.permit", random_word())) {
  store_->put(key_, {});
}

WritePermit::~WritePermit() {
  const bool is_remote = !store_->folder();
  if (is_closed_ || (is_remote && withdrawals_.is_store_down)) return;
  // This takes the place of the caller's supervisor, which may be the reason for stopping.
  const Supervisor bounded([deadline = Clock::now() + max_withdrawal_time] { return Clock::now() > deadline; });
  try {
    withdraw();
    if (is_remote) withdrawals_.trusted_until = Clock::now() + trusted_time;
  } catch (const std::exception&) {
    // The caller hears of the first failure, and not of this one.
    if (is_remote) withdrawals_.is_store_down = true;
  }
}

void WritePermit::close() {
  if (!is_there(*store_, key_)) {
    fail(Errc::data_lost, "{:?} was replaced or removed while it was written", store_->name_of(""));
  }
  withdraw();
  is_closed_ = true;
}

void WritePermit::withdraw() const {
  const Descriptor file(store_->folder() ? open(store_->name_of(key_).c_str(), O_RDWR | O_CLOEXEC) : -1);
  store_->erase({&key_, 1});
  const FileLock after_last_change(file, LOCK_EX, max_withdrawal_time);
}

PermitCheck::PermitCheck(const ObjectStore& store, std::string key) : store_(store), key_(std::move(key)) {
  if (!store.folder()) return;
  const auto path = store.name_of(key_);
  file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file_ && errno == ENOENT) refuse();
  if (!file_) fail(Errc::io, "cannot open {:?}: {}", path, errno_text());
}

void PermitCheck::while_permitted(const std::function<void()>& change) {
  if (file_) {
    const FileLock lock(file_, LOCK_SH);
    if (lock.is_refused() || access(store_.name_of(key_).c_str(), F_OK) != 0) refuse();
    change();
    return;
  }
  if (const auto now = Clock::now(); now >= trusted_until_) {
    if (!is_there(store_, key_)) refuse();
    trusted_until_ = now + trusted_time;
  }
  change();
}

void PermitCheck::refuse() const {
  fail(Errc::io,
       "{:?} is not there on the host {}: the array has been replaced or removed, or that worker sees another place",
       store_.name_of(key_), host_name());
}

}  // namespace shoal
