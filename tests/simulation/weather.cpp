#include "tests/simulation/weather.hpp"

namespace shoal::simulation {

bool Weather::excuses(const Error& error) const {
  const auto says = [&](const char* words) { return std::string_view(error.what()).find(words) != std::string::npos; };
  const bool lost_chunks = deaths > 0 || chunks_given_up;
  switch (error.code()) {
    case Errc::out_of_memory:
      return (failing_disk && says("disk")) || (crowded_device && says("device is full"));
    case Errc::io:
      return failing_disk;
    case Errc::data_lost:
      return (short_history && says("history") && (lost_chunks || broken_links > 0)) ||
             (says("both copies") && (deaths > 1 || chunks_given_up)) || (clients_lost > 0 && says("has closed")) ||
             (says("cannot be fetched") && deaths + broken_links >= 6);
    case Errc::unavailable:
      return outage;
    case Errc::task_failed:
      return says("has killed") && deaths >= 3;
    case Errc::connection_lost:
      return deaths + broken_links >= 6;
    default:
      return false;
  }
}

}  // namespace shoal::simulation
