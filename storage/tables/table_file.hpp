#pragma once

#include "core/ir/piece.hpp"
#include "core/ir/words.hpp"
#include "storage/objects/object_store.hpp"

namespace shoal {

struct ByteRange {
  std::int64_t offset = 0;
  std::int64_t length = 0;
};

// A file on disk or on a server, as it was when it was found. A read of any other version throws Errc::data_lost.
struct TableFile {
  using Take = std::function<void(std::size_t range, std::span<const std::byte> bytes)>;

  std::shared_ptr<const ObjectStore> store{};
  std::string key{};
  std::int64_t version = 0;
  std::int64_t size_bytes = 0;
  std::size_t store_number = 0;  // in FoundFiles::stores

  // For messages: its path or its URL.
  std::string name() const { return store->name_of(key); }

  // The ranges lie within the file, and are not empty. They come in any order, and their bytes last until `take`
  // returns. Those that follow each other closely on a server share a request.
  void read(std::span<const ByteRange> ranges, const Take& take) const;
  void read(std::int64_t offset, Bytes into) const;

  // Runs `action`, and begins its error with the file's name.
  template <class Action>
  auto reading(const Action& action) const {
    try {
      return action();
    } catch (...) {
      fail_reading();
    }
  }

  // For a task, whose routine's texts begin with FoundFiles::stores.
  void append_to(Words& arguments) const;
  static TableFile from(WordReader& arguments, std::span<const std::string> texts);

 private:
  [[noreturn]] void fail_reading() const;
};

}  // namespace shoal
