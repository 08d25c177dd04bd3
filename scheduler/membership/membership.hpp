#pragma once

#include "comm/protocol/messages.hpp"

#include <deque>
#include <functional>
#include <map>

namespace shoal {

// The clients and workers of a cluster, and the workers that have gone.
class Membership {
 public:
  struct Worker {
    LinkId link;
    WorkerInfo info;
    std::string birth;      // see birth_of()
    bool retiring = false;  // it takes no new work
  };

  // Once every id has been used, it takes those of departed clients that are not `remembered`.
  ClientId add_client(LinkId link, const std::function<bool(ClientId)>& remembered);
  // How often the ids of clients have run out.
  std::uint64_t laps() const { return laps_; }
  void remove_client(ClientId client);
  // Gives the worker its id and its name.
  WorkerId add_worker(LinkId link, msg::WorkerJoin join);
  void start_retiring(WorkerId worker) { workers_.at(worker).retiring = true; }
  // `how` ends a sentence about the worker, as in "was lost: ...". Returns the whole sentence.
  std::string remove_worker(WorkerId worker, const std::string& how);

  std::optional<ClientId> client_on(LinkId link) const;
  std::optional<WorkerId> worker_on(LinkId link) const;
  const std::map<ClientId, LinkId>& clients() const { return client_links_; }
  const std::map<WorkerId, Worker>& workers() const { return workers_; }
  const std::string& name_of(WorkerId worker) const { return workers_.at(worker).info.name; }

  // Whether it is here and takes new work.
  bool stays(WorkerId worker) const;
  bool any_stays() const;
  // Both in order.
  std::vector<WorkerId> staying() const;
  std::vector<WorkerId> retiring() const;

  std::size_t departures() const { return departure_count_; }
  // For the end of an error: "; " and the sentence about the last worker to go, or the last with one of these names.
  // Empty if none has gone.
  std::string last_departure(std::span<const std::string> names = {}) const;

 private:
  struct Departure {
    std::string name;
    std::string sentence;
  };

  std::map<ClientId, LinkId> client_links_;
  std::map<LinkId, ClientId> client_on_;
  std::map<WorkerId, Worker> workers_;
  std::map<LinkId, WorkerId> worker_on_;
  std::deque<Departure> departures_;  // the latest
  std::size_t departure_count_ = 0;
  std::uint64_t laps_ = 0;
  ClientId last_client_ = 0;
  WorkerId next_worker_ = 0;
};

}  // namespace shoal
