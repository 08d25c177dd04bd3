#pragma once

#include "core/base/dictionary.hpp"

#include <shoal/array.hpp>

#include <functional>
#include <memory>

namespace shoal {

// The dictionary of a column of strings, which stays in the client. That of a file's column is read only when a call
// needs it. Copies share it, and threads may share those.
class LazyDictionary {
 public:
  LazyDictionary() = default;  // of a column that has no strings
  explicit LazyDictionary(Dictionary ready);
  // If `make` throws, the next use tries again.
  explicit LazyDictionary(std::function<Dictionary()> make);

  // May read files, so it belongs inside a call.
  const Dictionary& get() const;
  bool is_ready() const;
  bool is_same_as(const LazyDictionary& other) const { return state_ == other.state_; }
  const void* identity() const { return state_.get(); }

  // `build(codes, get())`, which has the shape of the codes and must not hold an array. It is a deferred array unless
  // the dictionary is ready.
  Array applied(const Array& codes, DType dtype,
                const std::function<Array(const Array& codes, const Dictionary& dictionary)>& build) const;

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace shoal
