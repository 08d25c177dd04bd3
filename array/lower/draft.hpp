#pragma once

#include "array/lower/stage.hpp"

#include <functional>
#include <map>
#include <set>

namespace shoal {

// A stage whose program is being put together from its results backwards.
//
// A term is a value as seen along one route. It is read from the value's chunks, unless it is expanded into the op
// that computes it, whose operands are then terms too.
class Draft {
 public:
  using TermId = std::uint32_t;
  // Hears of each new term that may be expanded.
  using NewTerm = std::function<void(ValueId, TermId)>;

  Draft(const Values& values, Grid domain, std::int64_t memory_bytes)
      : values_(values), stage_{.domain = std::move(domain)}, free_bytes_(static_cast<double>(memory_bytes)) {}

  const Grid& domain() const { return stage_.domain; }
  const Route& route_of(TermId term) const { return terms_[term].route; }
  bool folds() const { return stage_.reduced_axes != 0; }
  // How many times the kernel would compute the term.
  double evaluations(TermId term) const;

  // Whether the kernel is as long as it should get, but for ops that are next to its inputs.
  bool is_long_enough() const;
  // Whether a program still holds it if so many terms of the value are expanded.
  bool has_room(const Value& value, std::size_t terms) const;
  // Whether a task's chunks still fit a worker if it reads the value's inputs instead of the value, or writes it too.
  bool has_memory(const Value& value, bool is_result) const;

  // Whether the results of a reduction of whole lines, or a value of their shape, can be had along the route by
  // folding here. If `commits`, the kernel has those lines from then on.
  bool fit_lines(const Route& route, const Value& value, const Value& reduction, bool commits);
  // Whether the kernel can write the value's chunks along the route.
  bool can_write(const Route& route, const Value& value) const;
  // The same for the partial results of a Reduce.
  bool can_write_partials(const Value& reduction) const;
  // The routes along which it might write a value that it does not read.
  std::vector<Route> routes_onto(const Grid& grid) const;

  void add_result(ValueId id, const Route& route, const NewTerm& announce);
  void expand(TermId id, const NewTerm& announce);
  Stage finish() &&;

  // Of its results, as in Value.
  std::uint64_t sources = 0;
  std::uint64_t transients = 0;

 private:
  struct Term {
    ValueId value;
    Route route;                        // of a `choose`, that to its first operand
    std::optional<Instruction> op{};    // once it is expanded, unless it is just its first operand
    std::vector<TermId> operands{};     // once it is expanded
    std::optional<std::uint16_t> at{};  // in the program
  };

  bool has_partials() const { return folds() && !stage_.whole_lines; }
  std::uint64_t long_axes() const;
  std::uint64_t seams_of(const Value& value, const Route& route) const;
  double chunk_bytes(const Value& value) const;
  double unshared_bytes(ValueId value) const;
  void count_reads(ValueId value, int terms);
  TermId term_of(ValueId value, Route route, const NewTerm& announce);
  TermId pick_part(const Value& value, const Route& route, const NewTerm& announce);
  Route route_to_lines(const Value& reduction, const Route& route) const;
  std::uint16_t emit(TermId id);

  const Values& values_;
  Stage stage_;
  std::vector<Term> terms_;
  std::map<std::pair<ValueId, Route>, TermId> term_ids_;
  std::vector<TermId> results_;

  double free_bytes_;
  std::map<ValueId, int> reads_;  // how many terms read each base
  std::set<ValueId> unshared_;    // the views whose unshared_bytes() have been counted
  std::size_t views_ = 0;
  std::size_t scalars_ = 0;
  std::size_t ops_ = 0;
  std::size_t choices_ = 0;
  int weight_ = 0;
  std::uint64_t seams_ = 0;
  bool reads_transposed_ = false;
  bool in_squares_ = false;
};

}  // namespace shoal
