// Kills workers of a LocalCluster, which starts others in their places.
#pragma once

#include <shoal/client.hpp>

#include <functional>

namespace shoal::test {

// These return once others have taken their places.
void kill_worker(const Client& client, std::size_t index);
void kill_every_worker(const Client& client);

// Repeats `is_right` on another thread, and kills the second worker once `is_under_way`. It goes on until the new
// worker has run a task, and says whether every result was right.
bool survives_lost_worker(const Client& client, const std::function<bool()>& is_right,
                          const std::function<bool()>& is_under_way);

}  // namespace shoal::test
