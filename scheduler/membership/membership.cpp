#include "scheduler/membership/membership.hpp"

#include <algorithm>

namespace shoal {
namespace {

constexpr std::size_t max_departures = 1024;

}  // namespace

ClientId Membership::add_client(LinkId link, const std::function<bool(ClientId)>& remembered) {
  do {
    laps_ += last_client_ / max_client_id;
    last_client_ = last_client_ % max_client_id + 1;
  } while (client_links_.contains(last_client_) || remembered(last_client_));
  client_links_[last_client_] = link;
  return client_on_[link] = last_client_;
}

void Membership::remove_client(ClientId client) { client_on_.erase(client_links_.extract(client).mapped()); }

WorkerId Membership::add_worker(LinkId link, msg::WorkerJoin join) {
  const auto id = next_worker_++;
  join.info.name = fmt::format("worker-{}", id);
  workers_[id] = {link, std::move(join.info), std::move(join.birth)};
  return worker_on_[link] = id;
}

std::string Membership::remove_worker(WorkerId worker, const std::string& how) {
  const auto gone = std::move(workers_.extract(worker).mapped());
  worker_on_.erase(gone.link);
  const auto& info = gone.info;
  if (++departure_count_ > max_departures) departures_.pop_front();
  departures_.push_back({info.name, fmt::format("{} (pid {} on {}) {}", info.name, info.pid, info.host, how)});
  return departures_.back().sentence;
}

std::optional<ClientId> Membership::client_on(LinkId link) const {
  const auto found = client_on_.find(link);
  return found != client_on_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<WorkerId> Membership::worker_on(LinkId link) const {
  const auto found = worker_on_.find(link);
  return found != worker_on_.end() ? std::optional(found->second) : std::nullopt;
}

bool Membership::stays(WorkerId worker) const {
  const auto found = workers_.find(worker);
  return found != workers_.end() && !found->second.retiring;
}

bool Membership::any_stays() const {
  return std::ranges::any_of(workers_, [](const auto& entry) { return !entry.second.retiring; });
}

std::vector<WorkerId> Membership::staying() const {
  std::vector<WorkerId> ids;
  for (const auto& [id, worker] : workers_) {
    if (!worker.retiring) ids.push_back(id);
  }
  return ids;
}

std::vector<WorkerId> Membership::retiring() const {
  std::vector<WorkerId> ids;
  for (const auto& [id, worker] : workers_) {
    if (worker.retiring) ids.push_back(id);
  }
  return ids;
}

std::string Membership::last_departure(std::span<const std::string> names) const {
  const auto last = std::find_if(departures_.rbegin(), departures_.rend(), [&](const Departure& gone) {
    return names.empty() || std::ranges::count(names, gone.name) > 0;
  });
  return last != departures_.rend() ? "; " + last->sentence : "";
}

}  // namespace shoal
