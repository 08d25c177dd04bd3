// The calls that select, order, group and join rows.
#include "python/native/frames.hpp"

namespace shoal::python {
namespace {

using Frame = const DataFrame&;
using Names = const ColumnNames&;

// Each aggregation is a tuple of the fields in their declared order.
nb::object group(nb::handle keeper, Frame frame, Names keys, nb::handle given, bool dropna) {
  std::vector<Aggregation> aggregations;
  for (const auto each : given)
    aggregations.push_back({from<std::string>(each[0]), from<Aggregate>(each[1]), from<std::string>(each[2])});
  return made_on(keeper,
                 [&](const Client& client) { return client.groupby(frame, keys, aggregations, {.dropna = dropna}); });
}

nb::object join(nb::handle keeper, Frame left, Frame right, Names left_on, Names right_on, Join how) {
  const MergeOptions options{.left_on = left_on, .right_on = right_on, .how = how};
  return made_on(keeper, [&](const Client& client) { return client.merge(left, right, options); });
}

nb::object count_values(nb::handle keeper, Frame frame, bool dropna, bool sort, bool ascending) {
  const ValueCountsOptions options{.dropna = dropna, .sort = sort, .ascending = ascending};
  return made_on(keeper, [&](const Client& client) { return client.value_counts(frame, frame.columns(), options); });
}

}  // namespace

void add_frame_calls(nb::module_& module) {
  define(module, "frame_groupby", group);
  define(module, "frame_merge", join);
  define(module, "frame_value_counts", count_values);
  define(
      module, "frame_sort_values", +[](Frame frame, Names by, const std::vector<bool>& ascending, bool na_first) {
        return columns_by_name(frame.sort_values(by, {.ascending = ascending, .na_first = na_first}));
      });
  define(
      module, "frame_filter", +[](nb::handle keeper, Frame frame, const Column& condition) {
        return made_on(keeper, [&](const Client& client) { return client.filter(frame, condition); });
      });
  define(
      module, "frame_dropna", +[](nb::handle keeper, Frame frame, Names subset, DropnaOptions::How how) {
        return made_on(keeper,
                       [&](const Client& client) { return client.dropna(frame, {.subset = subset, .how = how}); });
      });
  define(
      module, "frame_drop_duplicates", +[](nb::handle keeper, Frame frame, Names by, DropDuplicatesOptions::Keep keep) {
        return made_on(
            keeper, [&](const Client& client) { return client.drop_duplicates(frame, {.subset = by, .keep = keep}); });
      });
  define(
      module, "frame_shuffle", +[](nb::handle keeper, Frame frame, Names on, std::optional<std::int64_t> count) {
        return made_on(keeper, [&](const Client& client) { return client.shuffle(frame, on, {.npartitions = count}); });
      });
}

}  // namespace shoal::python
