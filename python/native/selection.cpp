#include "python/native/selection.hpp"

#include "array/api/broadcast.hpp"
#include "array/lower/listing.hpp"
#include "python/native/conversions.hpp"
#include "python/native/keeping.hpp"
#include "python/native/waiting.hpp"

#include <shoal/elementwise.hpp>

#include <algorithm>

namespace shoal::python {
namespace {

using Operands = std::vector<Operand>;

// Counting recurses this deep at most.
constexpr int max_depth = 64;
// Each holds the whole array that it selects from, so a list of many must not.
constexpr std::size_t max_uncounted = 16;
constexpr int max_compared_nodes = 64;

// Those that select straight from an array, the oldest first. The others wait for at least one of these.
std::vector<std::weak_ptr<Selection>> uncounted;

// A program often spells its mask twice, as in a[a > 0] = log(a[a > 0]). False if that takes too long to see.
// NOLINTNEXTLINE(misc-no-recursion): `nodes_left` bounds it
bool have_equal_values(const Expr& a, const Expr& b, int& nodes_left) {
  if (a == b) return true;
  if (--nodes_left < 0 || a->shape() != b->shape()) return false;
  const auto* constant = a->as<expr::Constant>();
  if (constant == nullptr && a->as<expr::Apply>() == nullptr && a->as<expr::View>() == nullptr &&
      (a->as<expr::Cast>() == nullptr || guard_of(*a) != nullptr || guard_of(*b) != nullptr))
    return false;
  ReplayKey first;
  ReplayKey second;
  describe(*a, first);
  describe(*b, second);
  if (first.words() != second.words()) return false;
  if (constant != nullptr) return constant->bits == b->as<expr::Constant>()->bits;
  return std::ranges::equal(a->inputs, b->inputs,
                            [&](const Expr& x, const Expr& y) { return have_equal_values(x, y, nodes_left); });
}

bool is_same_mask(const Expr& a, const Expr& b) {
  int nodes_left = max_compared_nodes;
  return have_equal_values(a, b, nodes_left);
}

std::shared_ptr<Selection> uncounted_in(nb::handle object) {
  const auto* handle = handle_in(object);
  auto selection = handle != nullptr ? handle->variable().selection() : nullptr;
  return selection && !selection->is_counted() ? selection : nullptr;
}

std::optional<Operand> number_in(nb::handle object) {
  const auto* handle = handle_in(object);
  const bool has_axes = handle != nullptr ? handle->variable().selection() || !handle->shape().empty()
                                          : PySequence_Check(object.ptr()) != 0;
  auto operand = has_axes ? std::nullopt : operand_in(object);
  return operand && own_array(*operand).ndim() == 0 ? operand : std::nullopt;
}

std::shared_ptr<Selection> applied(const std::function<Array(const Operands&)>& function,
                                   std::initializer_list<nb::handle> operands) {
  if (std::ranges::none_of(operands, [](nb::handle each) { return uncounted_in(each) != nullptr; })) return nullptr;
  Operands everywhere;
  std::vector<std::shared_ptr<Selection>> selections;
  Expr mask;
  int depth = 0;
  for (const auto object : operands) {
    if (const auto& selection = selections.emplace_back(uncounted_in(object))) {
      if (mask && !is_same_mask(mask, selection->mask())) return nullptr;
      mask = selection->mask();
      depth = std::max(depth, selection->depth() + 1);
      everywhere.emplace_back(array_of(selection->everywhere()));
    } else if (auto number = number_in(object)) {
      everywhere.push_back(std::move(*number));
    } else {
      return nullptr;
    }
  }
  if (!mask || depth > max_depth) return nullptr;
  auto result = expression_of(function(everywhere));
  // An element that is not selected must not fail the call, as a negative integer exponent would.
  if (result->has_guards) return nullptr;
  // The selected elements may be few, so the function is applied anew to those alone.
  auto count = [function, selections, everywhere] {
    auto counted = everywhere;
    for (std::size_t i = 0; i < counted.size(); ++i) {
      if (selections[i]) counted[i] = array_of(selections[i]->counted());
    }
    return function(counted);
  };
  return std::make_shared<Selection>(std::move(mask), std::move(result), std::move(count), depth);
}

Array extracted(const Expr& mask, const Expr& values) {
  const auto client = package().current_client();
  auto& keeper = nb::cast<Keeper&>(client);
  const auto ready = settled(keeper, {array_of(values), array_of(mask)});
  return waiting([&] { return keeper.client.extract(ready[1], ready[0]); });
}

// If that fails, the error is for whoever uses the selection, and comes again then.
void count_oldest() try {
  const auto oldest = uncounted.front().lock();
  uncounted.erase(uncounted.begin());
  oldest->counted();
} catch (const Error& error) {
  if (error.code() == Errc::cancelled) throw;
}

nb::object selected(const Array& array, const Array& mask) {
  if (has_selections() && uncounted.size() >= max_uncounted) count_oldest();
  const auto& values = expression_of(array);
  auto selection = std::make_shared<Selection>(expression_of(mask), values,
                                               std::bind_front(extracted, expression_of(mask), values), 0);
  uncounted.push_back(selection);
  return to_python(Handle(std::move(selection)));
}

bool set_selected(nb::handle target, const Array& mask, nb::handle values) {
  const auto selection = uncounted_in(values);
  if (!selection || !is_same_mask(selection->mask(), expression_of(mask))) return false;
  const auto everywhere = array_of(selection->everywhere());
  const auto old = from<Array>(target);
  handle_in(target)->write(where(mask, values_for(old, everywhere, old.ndim()), old));
  return true;
}

}  // namespace

Selection::Selection(Expr mask, Expr everywhere, std::function<Array()> count, int depth)
    : mask_(std::move(mask)), everywhere_(std::move(everywhere)), count_(std::move(count)), depth_(depth) {}

Expr Selection::counted() {
  if (counted_) return counted_;
  // Another thread may count it too while this one waits.
  const auto count = count_;
  auto made = expression_of(count());
  if (!counted_) counted_ = std::move(made);
  mask_ = everywhere_ = nullptr;
  count_ = nullptr;
  return counted_;
}

bool has_selections() {
  std::erase_if(uncounted, [](const auto& weak) { return weak.expired() || weak.lock()->is_counted(); });
  return !uncounted.empty();
}

std::shared_ptr<Selection> selection_of(Array (*function)(const Array&), nb::handle a) {
  return applied([function](const Operands& operands) { return function(own_array(operands[0])); }, {a});
}

std::shared_ptr<Selection> selection_of(Array (*function)(const Operand&, const Operand&), nb::handle a, nb::handle b,
                                        std::optional<DType> dtype) {
  const auto apply = [function, dtype](const Operands& operands) {
    const auto result = function(operands[0], operands[1]);
    return dtype ? result.astype(*dtype) : result;
  };
  return applied(apply, {a, b});
}

void add_selection(nb::module_& module) {
  define(module, "selected", selected);
  define(module, "set_selected", set_selected);
}

}  // namespace shoal::python
