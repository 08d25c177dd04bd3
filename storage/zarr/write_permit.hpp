// Workers may change an array only while a small object in it, the permit, is there. So a task that outlives its call,
// after a cancel or on a worker that was taken for lost, cannot undo a later write. And a worker that sees another
// folder at the same path fails, instead of writing there.
#pragma once

#include "core/os/descriptor.hpp"
#include "storage/objects/object_store.hpp"

#include <chrono>

namespace shoal {

// What the permits of one call share, so that a failed call ends as soon with many arrays as with one. It outlives
// them.
struct Withdrawals {
  Withdrawals() = default;
  Withdrawals(const Withdrawals&) = delete;
  Withdrawals& operator=(const Withdrawals&) = delete;
  // Waits until `trusted_until`.
  ~Withdrawals();

  // After this time, no task relies on a permit that was withdrawn from an object store.
  std::chrono::steady_clock::time_point trusted_until{};
  bool is_store_down = false;
};

// The client's side. Dropping it withdraws the permit, as far as the store can be reached.
class WritePermit {
 public:
  WritePermit(std::shared_ptr<ObjectStore> store, Withdrawals& withdrawals);
  WritePermit(const WritePermit&) = delete;
  WritePermit& operator=(const WritePermit&) = delete;
  ~WritePermit();

  const std::string& key() const { return key_; }
  // Withdraws it after the last task. Throws Errc::data_lost if something else has removed it, and maybe chunks too.
  void close();

 private:
  void withdraw() const;

  std::shared_ptr<ObjectStore> store_;
  Withdrawals& withdrawals_;
  std::string key_;
  bool is_closed_ = false;
};

// A task's side.
class PermitCheck {
 public:
  PermitCheck(const ObjectStore& store, std::string key);

  // Makes one change to the store, or throws if the permit is gone. On disk, withdrawing waits for the change.
  void while_permitted(const std::function<void()>& change);

 private:
  [[noreturn]] void refuse() const;

  const ObjectStore& store_;
  std::string key_;
  Descriptor file_;  // on disk
  std::chrono::steady_clock::time_point trusted_until_{};
};

}  // namespace shoal
