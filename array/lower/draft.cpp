// How the terms of a Draft become a program.
#include "array/lower/draft.hpp"

#include "core/base/overloaded.hpp"

#include <algorithm>
#include <ranges>

namespace shoal {
namespace {

// A longer kernel takes the compiler too long. What is left up to the limits of a program is for the last short chains.
constexpr std::size_t usual_ops = 320;
constexpr std::size_t usual_views = 40;
constexpr int usual_weight = 1200;
// Each choice may add boxes to a task.
constexpr std::size_t most_choices = 32;
static_assert(most_choices <= max_choices);

bool has_parts(const Expression& node) {
  return node.as<expr::Concat>() != nullptr || node.as<expr::Overlay>() != nullptr;
}

}  // namespace

bool Draft::is_long_enough() const { return ops_ >= usual_ops || views_ >= usual_views || weight_ >= usual_weight; }

bool Draft::has_room(const Value& value, std::size_t terms) const {
  const auto added = terms * value.inputs.size();
  return views_ + added + 1 <= max_views && ops_ + scalars_ + views_ + 2 * added + 1 <= max_instructions &&
         (!has_parts(*value.node) || choices_ + added - terms <= most_choices);
}

// An inflated value counts for nothing, since it is hardly ever stored.
double Draft::chunk_bytes(const Value& value) const {
  const auto& base = values_.all[value.base];
  if (base.is_free() || base.is_inflated) return 0;
  return static_cast<double>(largest_chunk(base.node->grid)) * static_cast<double>(item_bytes(base.node->dtype));
}

// Shifted views of an array mostly read the same chunks, but a view that skips chunks reads others than its siblings.
double Draft::unshared_bytes(ValueId value) const {
  const auto& node = *values_.all[value].node;
  const auto* view = node.as<expr::View>();
  if (view == nullptr || unshared_.contains(value) || chunk_bytes(values_.all[value]) == 0) return 0;
  for (std::size_t axis = 0; axis < view->map.size(); ++axis) {
    const auto& cuts = node.inputs[0]->grid[axis];
    const auto& along = view->map[axis];
    if (cuts.count() > 1 && (along.axis == AxisMap::fixed || std::abs(along.step) > cuts.longest()))
      return static_cast<double>(largest_chunk(node.grid)) * static_cast<double>(item_bytes(node.dtype));
  }
  return 0;
}

bool Draft::has_memory(const Value& value, bool is_result) const {
  auto added = (is_result ? chunk_bytes(value) : 0) - (reads_.contains(value.base) ? chunk_bytes(value) : 0);
  for (auto input = value.inputs.begin(); input != value.inputs.end(); ++input) {
    const auto& read = values_.all[*input];
    const auto is_same = [&](ValueId earlier) { return values_.all[earlier].base == read.base; };
    if (!reads_.contains(read.base) && std::none_of(value.inputs.begin(), input, is_same)) added += chunk_bytes(read);
    added += unshared_bytes(*input);
  }
  return added <= std::max(free_bytes_, 0.0);
}

void Draft::count_reads(ValueId value, int terms) {
  const auto [entry, is_new] = reads_.try_emplace(values_.all[value].base);
  if (is_new) free_bytes_ -= chunk_bytes(values_.all[value]);
  if (const auto own_bytes = unshared_bytes(value); own_bytes > 0) {
    free_bytes_ -= own_bytes;
    unshared_.insert(value);
  }
  entry->second += terms;
  if (entry->second > 0) return;
  free_bytes_ += chunk_bytes(values_.all[value]);
  reads_.erase(entry);
}

Draft::TermId Draft::term_of(ValueId value, Route route, const NewTerm& announce) {
  const bool is_scalar = values_.all[value].node->as<expr::Constant>() != nullptr;
  if (is_scalar) route.clear();
  const auto [entry, is_new] = term_ids_.try_emplace({value, route}, terms_.size());
  if (!is_new) return entry->second;
  terms_.push_back({value, std::move(route)});
  ++(is_scalar ? scalars_ : views_);
  count_reads(value, 1);
  if (!values_.all[value].is_free()) announce(value, entry->second);
  return entry->second;
}

// A later part takes the place of the earlier ones.
Draft::TermId Draft::pick_part(const Value& value, const Route& route, const NewTerm& announce) {
  const auto* concat = value.node->as<expr::Concat>();
  std::optional<TermId> picked;
  Box box{Dims(route.size())};
  for (const auto input : value.inputs) {
    box.shape = values_.all[input].node->shape();
    if (auto inner = into_box(route, box)) {
      const auto part = term_of(input, *inner, announce);
      if (picked) {
        terms_.push_back({input, std::move(*inner), Instruction{Opcode::choose, value.node->dtype}, {part, *picked}});
        ++ops_;
        ++choices_;
      }
      picked = picked ? static_cast<TermId>(terms_.size() - 1) : part;
    }
    if (concat != nullptr) {
      box.start[concat->axis] += box.shape[concat->axis];
    } else {
      box.start = value.node->as<expr::Overlay>()->start;
    }
  }
  // Only an empty domain reaches no part.
  return picked ? *picked : term_of(value.inputs[0], route, announce);
}

void Draft::expand(TermId id, const NewTerm& announce) {
  const auto& value = values_.all[terms_[id].value];
  const auto& node = *value.node;
  const auto route = terms_[id].route;
  std::optional<Instruction> op;
  const auto inner_route =
      Overloaded{[&](const expr::View& view, const Expression&) { return follow(route, view.map); },
                 [&](const expr::Roll& roll, const Expression&) {
                   return rolled(route, roll.axis, roll.shift, node.grid[roll.axis].length());
                 },
                 [&](const expr::Apply& apply, const Expression& input) {
                   op = {Opcode::apply, node.dtype, apply.op};
                   return follow(route, broadcast_map(input.grid, node.grid));
                 },
                 [&](const expr::Reduce& reduce, const Expression&) {
                   op = {value.inputs.size() == 1 ? Opcode::fold : Opcode::fold_index, node.dtype, reduce.op};
                   return route_to_lines(value, route);
                 },
                 [&](const auto& /*cast_or_rechunk*/, const Expression& input) {
                   if (input.dtype != node.dtype) op = {Opcode::cast, node.dtype};
                   return Route(route);
                 }};
  std::vector<TermId> operands;
  if (has_parts(node)) operands.push_back(pick_part(value, route, announce));
  for (const auto input : value.inputs | std::views::take(has_parts(node) ? 0 : value.inputs.size())) {
    const auto& inner = *values_.all[input].node;
    operands.push_back(
        term_of(input, std::visit([&](const auto& kind) { return inner_route(kind, inner); }, node.kind), announce));
  }
  --views_;
  count_reads(terms_[id].value, -1);
  ops_ += op ? 1 : 0;
  weight_ += op ? weight_of(op->code, op->op, node.inputs.back()->dtype) : 0;
  terms_[id].op = op;
  terms_[id].operands = std::move(operands);
}

// Recurses no deeper than a program is long.
std::uint16_t Draft::emit(TermId id) {
  while (!terms_[id].op && !terms_[id].operands.empty()) id = terms_[id].operands[0];
  auto& term = terms_[id];
  if (term.at) return *term.at;
  const auto& node = *values_.all[term.value].node;
  auto instruction = term.op.value_or(Instruction{Opcode::load, node.dtype});
  for (std::size_t k = 0; k < term.operands.size(); ++k) instruction.operands.at(k) = emit(term.operands[k]);
  if (instruction.code == Opcode::choose) {
    stage_.choices.push_back(term.route);
  } else if (const auto* constant = node.as<expr::Constant>()) {
    instruction.code = Opcode::scalar;
    stage_.program.scalars.push_back(constant->bits);
    stage_.constants.push_back(term.value);
  } else if (!term.op) {
    if (node.as<expr::Position>() != nullptr) instruction.code = Opcode::position;
    instruction.reads_per_line = folds() && (axes_of(term.route) & stage_.reduced_axes) == 0;
    stage_.reads.push_back({term.value, term.route});
  }
  stage_.program.instructions.push_back(instruction);
  return *(term.at = static_cast<std::uint16_t>(stage_.program.instructions.size() - 1));
}

Stage Draft::finish() && {
  stage_.program.results.clear();
  for (std::size_t result = 0; result < results_.size(); ++result) {
    const auto& [id, route] = stage_.results[result];
    const bool is_partial = route.empty() && values_.all[id].node->as<expr::Reduce>() != nullptr;
    const bool per_line = is_partial || (stage_.whole_lines && (axes_of(route) & stage_.reduced_axes) == 0);
    stage_.program.results.push_back({emit(results_[result]), per_line});
  }
  return std::move(stage_);
}

}  // namespace shoal
