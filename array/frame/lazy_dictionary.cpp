#include "array/frame/lazy_dictionary.hpp"

#include "array/lower/deferred.hpp"

#include <atomic>
#include <mutex>

namespace shoal {

struct LazyDictionary::State {
  std::atomic<bool> is_ready = false;
  std::mutex making;
  std::function<Dictionary()> make;
  Dictionary dictionary;
};

LazyDictionary::LazyDictionary(Dictionary ready) : state_(std::make_shared<State>()) {
  state_->dictionary = std::move(ready);
  state_->is_ready = true;
}

LazyDictionary::LazyDictionary(std::function<Dictionary()> make) : state_(std::make_shared<State>()) {
  state_->make = std::move(make);
}

const Dictionary& LazyDictionary::get() const {
  static const Dictionary no_strings;
  if (!state_) return no_strings;
  if (!state_->is_ready) {
    const std::scoped_lock lock(state_->making);
    if (!state_->is_ready) {
      state_->dictionary = state_->make();
      state_->make = nullptr;
      state_->is_ready = true;
    }
  }
  return state_->dictionary;
}

bool LazyDictionary::is_ready() const { return !state_ || state_->is_ready; }

Array LazyDictionary::applied(
    const Array& codes, DType dtype,
    const std::function<Array(const Array& codes, const Dictionary& dictionary)>& build) const {
  const auto& input = expression_of(codes);
  if (is_ready()) return array_of(rechunk(expression_of(build(codes, get())), input->grid));
  return array_of(deferred(dtype, input->grid, {input}, [lazy = *this, build](const expr::Inputs& inputs, FirstRuns&) {
    return expression_of(build(array_of(inputs[0]), lazy.get()));
  }));
}

}  // namespace shoal
