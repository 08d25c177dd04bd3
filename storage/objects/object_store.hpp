#pragma once

#include <shoal/contents.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace shoal {

// Tells an object from a later one with the same key.
struct ObjectStamp {
  // Above zero, and the same in a listing as in a read, on every machine. It is a hash of the entity tag, or of a
  // file's inode, size and times.
  std::int64_t version = 0;
  std::int64_t changed_ns = 0;  // by the store's clock, or zero if the store does not say
  std::int64_t size_bytes = 0;  // of the whole object
};

struct ObjectRequest {
  std::string key{};
  // A negative offset counts from the end, and takes the rest. What comes is shorter if the object is.
  std::int64_t offset = 0;
  std::optional<std::int64_t> length{};
  // More than this is Errc::invalid_argument, and is not taken in.
  std::int64_t limit_bytes = 0;
};

struct Object {
  std::span<const std::byte> bytes{};  // valid until the function that gets it returns
  ObjectStamp stamp{};
};

struct NewObject {
  std::string key{};
  std::span<const std::byte> bytes{};
};

struct ListedObject {
  std::string key{};
  ObjectStamp stamp{};
};

// The objects under one location, which is a folder, or an s3://, https:// or http:// URL. A key is a path from there,
// with slashes. Failures throw an Error that names the object and the cause, and never a credential. One store serves
// several threads. A call that waits ends with Errc::cancelled if the thread's Supervisor (core/os/awaited.hpp) wants
// it to stop.
class ObjectStore {
 public:
  // Gets the index of a request, and null if there is no such object.
  using Take = std::function<void(std::size_t request, const Object* object)>;

  // Finds the credentials, and makes no request.
  static std::shared_ptr<ObjectStore> open(const std::string& location, const StoreOptions& options);
  // The same store in another process, from its `description`.
  static std::shared_ptr<ObjectStore> described(const std::string& description);

  ObjectStore() = default;
  ObjectStore(const ObjectStore&) = delete;
  ObjectStore& operator=(const ObjectStore&) = delete;
  virtual ~ObjectStore() = default;

  // It may hold credentials, so it must not be shown.
  virtual std::string description() const = 0;
  // For messages: the absolute path or the URL of a key, or with an empty key that of the store.
  virtual std::string name_of(std::string_view key) const = 0;
  // Its absolute path, if it is on disk.
  virtual std::optional<std::filesystem::path> folder() const { return {}; }
  virtual std::shared_ptr<ObjectStore> below(std::string_view prefix) const = 0;
  // Null at the root of a file system, a bucket or a server.
  virtual std::shared_ptr<ObjectStore> parent() const = 0;

  // Answers each request once, on this thread, in any order. Over a network several are in flight. `take` may use the
  // store too.
  virtual void get(std::span<const ObjectRequest> requests, const Take& take) const = 0;
  // A reader sees the old object or the new one, whole. Over a network several are in flight.
  virtual void put_all(std::span<const NewObject> objects) const = 0;
  void put(std::string_view key, std::span<const std::byte> bytes) const;
  // In any order. It is no error if an object is absent.
  virtual void erase(std::span<const std::string> keys) const = 0;

  // Every object at any depth, in any order. Nothing if there are more than `limit`, or if the store gives no listings.
  virtual std::optional<std::vector<ListedObject>> list(std::size_t limit) const = 0;
  // The names of the folders directly under it. Nothing if the store gives no listings.
  virtual std::optional<std::vector<std::string>> list_folders() const = 0;
  // A time by the store's clock. No object that is there now has a later `changed_ns`, and every object that is written
  // after this returns has. It may wait for that clock's next tick. A store that is read anonymously or from a web
  // server does not wait if `known_change_ns`, of one of its objects, is long ago. An object of the current tick then
  // counts as a later one.
  virtual std::int64_t mark_time(std::int64_t known_change_ns) const = 0;
};

// The path that a location names, also as a file:// URL or with "~" for the home folder. It is absolute, and ends in no
// slash. Nothing for other URLs.
std::optional<std::filesystem::path> path_on_disk(const std::string& location);
// For messages: a location without the user, the password and the query that a URL may have.
std::string without_secrets(std::string_view location);

}  // namespace shoal
