#include "array/api/broadcast.hpp"
#include "array/linalg/contraction.hpp"

#include <shoal/linalg.hpp>
#include <shoal/manipulation.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace shoal {
namespace {

// Choosing the pairs takes time for the cube of this.
constexpr std::size_t max_operands = 64;
constexpr std::size_t max_subscripts_bytes = 1 << 14;

// A letter is its own label. The axes under an ellipsis have negative ones, which count from the last.
class Subscripts {
 public:
  Subscripts(std::string_view text, const std::vector<Array>& operands) : text_(text) {
    const auto arrow = text.find("->");
    auto rest = text.substr(0, arrow);
    if (std::ranges::count(rest, ',') + 1 != std::ssize(operands))
      refuse(fmt::format("is not for {} arrays", operands.size()));
    for (const auto& operand : operands) {
      const auto term = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(term.size() + 1, rest.size()));
      const auto unnamed = operand.ndim() - static_cast<int>(labels_in(term, 0).size());
      if (std::ssize(inputs.emplace_back(labels_in(term, unnamed))) != operand.ndim())
        refuse(fmt::format("does not name the axes of shape {}", to_string(operand.shape())));
      most_unnamed_ = std::max(most_unnamed_, unnamed);
      for (const auto label : inputs.back()) ++uses_[label];
    }
    arrow == std::string_view::npos ? imply_output() : read_output(text.substr(arrow + 2));
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    fail(Errc::invalid_argument, "einsum: {:?} {}", text_, fault);
  }

  std::vector<Labels> inputs;
  Labels output;

 private:
  Labels labels_in(std::string_view term, int unnamed) const {
    Labels labels;
    for (bool has_ellipsis = false; !term.empty(); term.remove_prefix(1)) {
      const int letter = static_cast<unsigned char>(term[0]);
      if (term.starts_with("...") && !std::exchange(has_ellipsis, true)) {
        for (auto label = -unnamed; label < 0; ++label) labels.push_back(label);
        term.remove_prefix(2);
      } else if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
        labels.push_back(letter);
      } else if (letter != ' ') {
        refuse("may have only letters and one \"...\" for each array");
      }
    }
    return labels;
  }

  void imply_output() {
    for (const auto [label, uses] : uses_) {
      if (label < 0 || uses == 1) output.push_back(label);
    }
  }

  void read_output(std::string_view term) {
    output = labels_in(term, most_unnamed_);
    if (most_unnamed_ > 0 && std::ranges::count(output, -1) == 0) refuse("needs \"...\" in its result too");
    for (const auto label : output) {
      if (!uses_.contains(label) || std::ranges::count(output, label) > 1)
        refuse(fmt::format("has {:c} in its result twice, or in no input", label));
    }
  }

  std::string_view text_;
  std::map<int, int> uses_;
  int most_unnamed_ = 0;
};

// A label that repeats takes a diagonal.
Labelled without_repeats(const Subscripts& subscripts, Array array, Labels labels) {
  for (auto second = labels.begin(); second != labels.end(); ++second) {
    const auto first = std::find(labels.begin(), second, *second);
    if (first == second) continue;
    array = moveaxis(array, {first - labels.begin(), second - labels.begin()}, {-2, -1});
    if (array.shape()[-1] != array.shape()[-2]) subscripts.refuse("takes the diagonal of axes that differ in length");
    const auto label = *first;
    labels.erase(second);
    *std::shift_left(first, labels.end(), 1) = label;
    return without_repeats(subscripts, linalg::diagonal(array), labels);
  }
  return {array, labels};
}

using Lengths = std::map<int, std::int64_t>;

// Drops the axes of length 1 that broadcast.
Lengths reconcile(const Subscripts& subscripts, std::vector<Labelled>& terms) {
  Lengths lengths;
  for (const auto& term : terms) {
    for (const auto label : term.labels) {
      const auto own = term.array.shape()[term.axis_of(label)];
      auto& known = lengths.try_emplace(label, own).first->second;
      if (known == 1) known = own;
      if (own != known && own != 1) subscripts.refuse(fmt::format("pairs axes of lengths {} and {}", known, own));
    }
  }
  for (auto& term : terms) {
    for (auto axis = term.array.ndim(); axis-- > 0;) {
      if (term.array.shape()[axis] == lengths[term.labels[axis]]) continue;
      term.array = squeeze(term.array, axis);
      term.labels.erase(term.labels.begin() + axis);
    }
  }
  return lengths;
}

// The two that take the fewest multiplications. An outer product, which only grows, comes last.
std::pair<std::size_t, std::size_t> cheapest_pair(const std::vector<Labelled>& terms, const Lengths& lengths) {
  std::tuple<bool, double, std::size_t, std::size_t> best{true, HUGE_VAL, 0, 1};
  for (std::size_t second = 1; second < terms.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      auto cost = static_cast<double>(terms[first].array.size());
      bool is_outer = !terms[first].labels.empty() && !terms[second].labels.empty();
      for (const auto label : terms[second].labels) {
        is_outer = is_outer && !terms[first].has(label);
        if (!terms[first].has(label)) cost *= static_cast<double>(lengths.at(label));
      }
      best = std::min(best, std::tuple(is_outer, cost, first, second));
    }
  }
  return {std::get<2>(best), std::get<3>(best)};
}

}  // namespace

Array einsum(std::string_view subscripts, const std::vector<Array>& operands) {
  if (operands.size() > max_operands || subscripts.size() > max_subscripts_bytes)
    fail(Errc::invalid_argument, "einsum takes at most {} arrays and {} bytes of subscripts", max_operands,
         max_subscripts_bytes);
  const Subscripts parsed(subscripts, operands);
  const auto dtype = common_dtype(std::vector<Operand>(operands.begin(), operands.end()));
  std::vector<Labelled> terms(operands.size());
  for (std::size_t i = 0; i < terms.size(); ++i)
    terms[i] = without_repeats(parsed, operands[i].astype(widened(dtype)), parsed.inputs[i]);
  const auto lengths = reconcile(parsed, terms);
  while (terms.size() > 1) {
    const auto [first, second] = cheapest_pair(terms, lengths);
    const auto [left, right] = std::pair(std::exchange(terms[first], {}), terms[second]);
    terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(second));
    auto kept = parsed.output;
    for (const auto& term : terms) kept.insert(kept.end(), term.labels.begin(), term.labels.end());
    terms[first] = contracted(left, right, kept);
  }
  return summed(terms[0], parsed.output).arranged(parsed.output).astype(dtype);
}

}  // namespace shoal
