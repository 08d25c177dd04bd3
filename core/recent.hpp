#pragma once

#include <algorithm>
#include <deque>

namespace shoal {

// The values that were added last, by key. Two of these that get the same additions hold the same.
template <class Key, class Value>
class Recent {
 public:
  static constexpr std::size_t capacity = 16;

  // Null if it was never added, or has been pushed out.
  const Value* find(const Key& key) const {
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    return found != entries_.end() ? &found->value : nullptr;
  }

  void add(Key key, Value value) {
    if (entries_.size() == capacity) entries_.pop_back();
    entries_.push_front({std::move(key), std::move(value)});
  }

 private:
  struct Entry {
    Key key;
    Value value;
  };

  std::deque<Entry> entries_;
};

}  // namespace shoal
