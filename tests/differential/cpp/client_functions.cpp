#include "call.hpp"

#include <shoal/client.hpp>

namespace shoal::differential {
namespace {

Arrays parts(const UniqueCounts& found) { return {found.values, found.counts}; }
Arrays parts(const UniqueInverse& found) { return {found.values, found.inverse_indices}; }
Arrays parts(const UniqueAll& found) { return {found.values, found.indices, found.inverse_indices, found.counts}; }

}  // namespace

Functions client_functions() {
  return {
      ROW(persist, call.client.persist(call.array())),
      ROW(extract, call.client.extract(call["condition"].array(), call.array())),
      ROW(compress, call.client.compress(call["condition"].array(), call.array(), call.axis())),
      ROW(nonzero, call.client.nonzero(call.array())),
      ROW(repeat_each, call.client.repeat(call.array(), call["counts"].array(), call.axis())),
      ROW(unique_values, call.client.unique_values(call.array())),
      ROW(unique_counts, parts(call.client.unique_counts(call.array()))),
      ROW(unique_inverse, parts(call.client.unique_inverse(call.array()))),
      ROW(unique_all, parts(call.client.unique_all(call.array()))),
  };
}

}  // namespace shoal::differential
