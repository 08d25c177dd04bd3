#pragma once

#include <shoal/error.hpp>

#include <map>
#include <string>

namespace shoal::simulation {

// What is wrong with the machines, and what has gone wrong so far. That decides which errors a call may end in.
struct Weather {
  bool failing_disk = false;
  bool crowded_device = false;
  bool short_history = false;
  bool outage = false;           // a time without workers
  bool chunks_given_up = false;  // with a dismissed worker, whose death counts only once it has heard
  int deaths = 0;
  int broken_links = 0;
  int clients_lost = 0;
  std::map<std::string, int> seen{};  // how often each rare thing has happened

  bool excuses(const Error& error) const;
};

}  // namespace shoal::simulation
