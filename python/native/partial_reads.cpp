#include "python/native/partial_reads.hpp"

#include <algorithm>

namespace shoal::python {
namespace {

constexpr double small_share = 0.25;

bool is_file(const Expression& node) {
  const auto* blocks = node.as<expr::Blocks>();
  return blocks != nullptr && node.inputs.empty() && is_routine(blocks->kernel);
}

double elements_of(const Expression& node) {
  return static_cast<double>(std::max<std::int64_t>(product(node.shape()), 1));
}

// An estimate of how much of an input is read, if this share of the node is.
double share_of_input(const Expression& node, const Expression& input, double share) {
  if (node.as<expr::View>() != nullptr) return share * elements_of(node) / elements_of(input);
  const bool reads_all = node.as<expr::Reduce>() != nullptr || node.as<expr::Blocks>() != nullptr ||
                         node.as<expr::Tailored>() != nullptr || node.as<expr::Deferred>() != nullptr;
  return reads_all && share > 0 ? 1 : share;
}

}  // namespace

std::vector<bool> reads_more_than_wanted(const Listing& listing, std::size_t wanted) {
  std::vector<bool> reads_more(listing.size());
  bool has_files = false;
  for (Listing::Id id = 0; id < listing.size() && !has_files; ++id) has_files = is_file(listing[id]);
  if (!has_files) return reads_more;

  std::vector<double> shares(listing.size());
  for (const auto root : listing.roots().first(wanted)) shares[root] = 1;
  for (Listing::Id id = 0; id < listing.size(); ++id) {
    for (const auto input : listing.inputs_of(id))
      shares[input] = std::min(shares[input] + share_of_input(listing[id], listing[input], shares[id]), 1.0);
  }
  for (auto id = listing.size(); id-- > 0;) {
    reads_more[id] = shares[id] < small_share &&
                     (is_file(listing[id]) ||
                      std::ranges::any_of(listing.inputs_of(id), [&](auto input) { return reads_more[input]; }));
  }
  return reads_more;
}

}  // namespace shoal::python
