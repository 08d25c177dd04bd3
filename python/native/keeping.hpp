// A NumPy program never calls persist, so this does. When a value is needed, or a chain has grown long, it keeps the
// lazy arrays that the program still names, if they fit. The GIL guards all of it.
#pragma once

#include "python/native/variable.hpp"

#include <shoal/client.hpp>

#include <atomic>
#include <future>

namespace shoal::python {

// A client, with what has been kept on it unasked.
struct Keeper {
  Client client;
  std::shared_ptr<std::atomic<std::int64_t>> kept_bytes = std::make_shared<std::atomic<std::int64_t>>();
  std::shared_future<void> last_shortening{};
};

void add_name(Variable& variable, const Expression& value);
void remove_name(Variable& variable, const Expression& value);

// Starts to persist a named array whose chain is long, on the current client.
void shorten_if_long(const Expr& value);

enum class Habit : std::uint8_t {
  numpy,  // as by float(x): what the arrays share with other named ones is never computed twice
  dask,   // as by x.compute(): nothing is kept, until one call repeats work of the call before
};
std::vector<HostArray> values_of(Keeper& keeper, const std::vector<Array>& arrays, Habit habit,
                                 const ComputeOptions& options);

// Keeps these arrays too, for a call that reads them in several runs.
std::vector<Array> settled(Keeper& keeper, const std::vector<Array>& arrays);
// The same arrays, in which whatever was kept on another client is lazy again, as far as that is possible.
std::vector<Array> usable_on(const Keeper& keeper, const std::vector<Array>& arrays);

}  // namespace shoal::python
