// Telling watches about their futures, and waiters about their watches.
#include "client/futures/futures.hpp"

#include <algorithm>
#include <utility>

namespace shoal::detail {

Watch::~Watch() { owner->forget(*this); }

void Futures::listen(Watch& watch) {
  const auto& futures = watch.outcome.futures;
  if (watch.goal == Goal::values) watch.outcome.values.resize(futures.size());
  const Change change(*this);
  for (std::size_t i = 0; i < futures.size() && !watch.error; ++i) {
    if (offer(*futures[i], watch, i, {})) continue;
    futures[i]->listeners.push_back({&watch, i});
    ++watch.remaining;
  }
  std::ranges::stable_sort(watch.ended, {}, [&](std::size_t i) { return futures[i]->ended_as; });
}

void Futures::forget(Watch& watch) {
  const std::scoped_lock lock(mutex_);
  end_bar(watch, false);
  if (watch.remaining == 0) return;
  for (const auto& future : watch.outcome.futures) {
    if (future) std::erase_if(future->listeners, [&](const auto& listener) { return listener.watch == &watch; });
  }
}

void Futures::wait(const std::shared_ptr<Watch>& watch, const Handler<Outcome>& handler) {
  const Change change(*this);
  watch->waiters.emplace_back(handler, watch);
  answer(*watch);
}

void Futures::stop_waiting(Watch& watch, const Handler<Outcome>& handler) {
  const Change change(*this);
  const auto found = std::ranges::find(watch.waiters, handler, [](const auto& waiter) { return waiter.first; });
  if (found == watch.waiters.end()) return;
  answers_.push_back({handler,
                      std::move(found->second),
                      std::make_shared<const Error>(Errc::cancelled, "the call was cancelled"),
                      {}});
  watch.waiters.erase(found);
}

void Futures::notify(FutureState& future, const SharedBytes& fetched) {
  std::erase_if(future.listeners, [&](const FutureState::Listener& listener) {
    if (!offer(future, *listener.watch, listener.index, fetched)) return false;
    --listener.watch->remaining;
    answer(*listener.watch);
    return true;
  });
}

bool Futures::offer(FutureState& future, Watch& watch, std::size_t index, const SharedBytes& fetched) {
  if (future.pending()) return false;
  auto& outcome = watch.outcome;
  if (watch.goal == Goal::each) watch.ended.push_back(index);
  if (watch.goal == Goal::each || watch.goal == Goal::ends || watch.error) return true;
  watch.error = future.error;
  if (watch.error || watch.goal == Goal::successes) return true;

  if (future.skipped) outcome.workers.at(index).clear();
  if (future.value.stored_as == 0) {
    outcome.values[index] = future.value.bytes;
  } else if (fetched) {
    outcome.values[index] = *outcome.fetched.emplace_back(fetched);
  } else {
    if (!future.mislaid && !std::exchange(future.fetching, true)) to_fetch_.push_back(future.id);
    return false;
  }
  return true;
}

void Futures::answer(Watch& watch) {
  while (!watch.waiters.empty() && (watch.error || watch.remaining == 0 || !watch.ended.empty())) {
    end_bar(watch, !watch.error);
    Outcome outcome;
    if (!watch.ended.empty()) {
      outcome.futures.push_back(std::move(watch.outcome.futures[watch.ended.front()]));
      watch.ended.pop_front();
    } else if (!watch.error && watch.goal != Goal::each) {
      outcome = std::exchange(watch.outcome, {});
    }
    auto& [handler, alive] = watch.waiters.front();
    answers_.push_back({std::move(handler), std::move(alive), watch.error, std::move(outcome)});
    watch.waiters.pop_front();
  }
}

}  // namespace shoal::detail
