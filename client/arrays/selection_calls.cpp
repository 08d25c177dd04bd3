#include "array/order/selection.hpp"
#include "client/calling.hpp"

namespace shoal::detail {
namespace {

template <class Result, class... Parameters>
Result select(const Client& client, const std::stop_token& stop, const ComputeOptions& options,
              Result (*selection)(FirstRuns&, Parameters...), std::type_identity_t<Parameters>... arguments) {
  const auto session = Connection::of(client).session(stop, options.timeout);
  ClusterRuns runs(*session, stop, options);
  return selection(runs, arguments...);
}

}  // namespace

SelectionCalls::Caller SelectionCalls::caller() const {
  return std::make_shared<const Client>(static_cast<const Client&>(*this));
}

// Both forms of a call, from the function of the same name in array/order/selection.hpp.
#define SHOAL_LIST(...) __VA_ARGS__
#define SHOAL_SELECTION(Result, name, parameters, ...)                                                           \
  Result SelectionCalls::name(SHOAL_LIST parameters, const ComputeOptions& options) const {                      \
    return select(static_cast<const Client&>(*this), {}, options, selection::name, __VA_ARGS__);                 \
  }                                                                                                              \
  void SelectionCalls::begin_##name(const Handler<Result>& handler, const Caller& client, SHOAL_LIST parameters, \
                                    const ComputeOptions& options) {                                             \
    complete_in_background(handler, [=](const std::stop_token& stop) {                                           \
      return select(*client, stop, options, selection::name, __VA_ARGS__);                                       \
    });                                                                                                          \
  }

SHOAL_SELECTION(Array, extract, (const Array& condition, const Array& array), condition, array)
SHOAL_SELECTION(Array, compress, (const Array& condition, const Array& array, int axis), condition, array, axis)
SHOAL_SELECTION(std::vector<Array>, nonzero, (const Array& array), array)
SHOAL_SELECTION(Array, repeat, (const Array& array, const Array& counts, int axis), array, counts, axis)
SHOAL_SELECTION(Array, unique_values, (const Array& array), array)
SHOAL_SELECTION(UniqueCounts, unique_counts, (const Array& array), array)
SHOAL_SELECTION(UniqueInverse, unique_inverse, (const Array& array), array)
SHOAL_SELECTION(UniqueAll, unique_all, (const Array& array), array)

}  // namespace shoal::detail
