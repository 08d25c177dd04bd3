// The columns of a join, from the pairs of rows that match.
#include "array/frame/missing_values.hpp"
#include "array/relations/matches.hpp"
#include "array/relations/relations.hpp"
#include "array/relations/rows.hpp"

#include <algorithm>
#include <set>

namespace shoal::relations {
namespace {

// A frame is small beside one with this many times its rows, and more than the second number.
constexpr std::int64_t small_ratio = 8;
constexpr std::int64_t large_rows = 1 << 16;

constexpr int left_side = 0;
constexpr int right_side = 1;

std::array<ColumnNames, 2> key_names(const DataFrame& left, const DataFrame& right, const MergeOptions& options) {
  const auto& [on, left_on, right_on] = std::tie(options.on.all(), options.left_on.all(), options.right_on.all());
  if (left_on.size() != right_on.size() || (!on.empty() && !left_on.empty()))
    fail(Errc::invalid_argument, "merge takes either `on`, or `left_on` and `right_on` with equally many columns");
  if (!left_on.empty()) return {left_on, right_on};
  if (!on.empty()) return {on, on};
  auto shared = left.columns();
  const auto others = right.columns();
  std::erase_if(shared, [names = std::set(others.begin(), others.end())](auto& name) { return !names.contains(name); });
  if (shared.empty()) fail(Errc::invalid_argument, "merge: the frames have no column in common; name the keys");
  return {shared, shared};
}

bool have_one_type(const Column& a, const Column& b) {
  const auto fields = [](const ColumnType& type) {
    return std::tuple(to_string(type), type.missing, type.categorical);
  };
  return fields(a.type()) == fields(b.type());
}

class Joined {
 public:
  Joined(FirstRuns& runs, const std::array<Columns, 2>& keys, Join how) {
    const std::array rows{keys[left_side][0].size(), keys[right_side][0].size()};
    const auto [smaller, larger] = std::minmax(rows[left_side], rows[right_side]);
    is_lopsided_ = larger > large_rows && smaller <= larger / small_ratio;
    probing_ = (is_lopsided_ ? rows[right_side] == larger : how == Join::right) ? right_side : left_side;
    const std::array keeps{how == Join::left || how == Join::outer, how == Join::right || how == Join::outer};
    const auto codes = row_codes(runs, measured(runs, equality_digits(std::array{keys[building()], keys[probing_]})));
    matches_ = match(runs, codes[0], codes[1], {keeps[probing_], keeps[building()], is_lopsided_});
    copies_building_ = smaller == rows[building()] && smaller <= partitions_of(keys[probing_][0]).longest();
    if (matches_.of_unmatched) unmatched_ = cuts_of((*matches_.of_unmatched)(codes[0]));
  }

  bool is_lopsided() const { return is_lopsided_; }

  Column column(int side, const Column& input) const {
    if (side != probing_) return with_unmatched(building_column(input), input);
    auto paired = with_rows(input, matches_.of_probing);
    if (!unmatched_) return paired;
    return concat_columns(std::array{paired, all_missing_like(input, *unmatched_)}, "merge");
  }

  // The left key, or the right one in the rows that have no left one.
  Column key(const std::array<Column, 2>& inputs) const {
    const bool lacks_left = probing_ == left_side ? unmatched_.has_value() : matches_.is_match.has_value();
    if (!lacks_left && !have_one_type(inputs[0], inputs[1])) return column(left_side, inputs[left_side]);
    const auto both = lacks_left ? in_common_type(inputs, "merge: the keys") : Columns(inputs.begin(), inputs.end());
    return with_unmatched(with_rows(both[probing_], matches_.of_probing), both[building()]);
  }

 private:
  int building() const { return 1 - probing_; }

  Column building_column(const Column& input) const {
    const auto& rows = matches_.building_rows;
    if (input.size() == 0 && rows.size() > 0) return all_missing_like(input, cuts_of(rows));
    const auto paired = with_rows(input, [&](Array values) {
      if (matches_.building_order) values = taking(*matches_.building_order)(values);
      if (copies_building_) values = in_cuts(values, Cuts::whole(values.size()));
      return in_cuts(taking(rows)(values), cuts_of(rows));
    });
    return matches_.is_match ? missing_unless(paired, *matches_.is_match) : paired;
  }

  Column with_unmatched(const Column& paired, const Column& of_building) const {
    if (!unmatched_) return paired;
    return concat_columns(std::array{paired, with_rows(of_building, *matches_.of_unmatched)}, "merge");
  }

  bool is_lopsided_;
  int probing_;
  bool copies_building_;  // as one chunk to each worker, where each of its columns is no larger than a partition
  Matches matches_;
  std::optional<Cuts> unmatched_;
};

// Where each column of the result comes from.
struct Origin {
  std::string name;
  int side;
  std::string input;
  bool is_shared_key;
};

std::vector<Origin> origins_of(const std::array<DataFrame, 2>& frames, const std::array<ColumnNames, 2>& keys,
                               const std::array<std::string, 2>& suffixes) {
  std::set<std::string> shared_keys;
  for (std::size_t key = 0; key < keys[0].all().size(); ++key) {
    if (keys[0].all()[key] == keys[1].all()[key]) shared_keys.insert(keys[0].all()[key]);
  }
  std::vector<Origin> origins;
  std::set<std::string> taken;
  for (const int side : {left_side, right_side}) {
    const auto others = frames[1 - side].columns();
    const std::set<std::string> other_names(others.begin(), others.end());
    for (const auto& input : frames[side].columns()) {
      const bool is_key = shared_keys.contains(input);
      if (is_key && side == right_side) continue;
      const auto name = !is_key && other_names.contains(input) ? input + suffixes[side] : input;
      if (!taken.insert(name).second)
        fail(Errc::invalid_argument, "merge: two columns would be named {:?}; set other suffixes", name);
      origins.push_back({name, side, input, is_key});
    }
  }
  return origins;
}

}  // namespace

DataFrame merge(FirstRuns& runs, const DataFrame& left, const DataFrame& right, const MergeOptions& options) {
  std::array frames{left, right};
  const auto names = key_names(left, right, options);
  std::array keys{key_columns("merge", left, names[0]), key_columns("merge", right, names[1])};
  for (std::size_t key = 0; key < keys[0].size(); ++key) {
    (void)in_common_type(std::array{keys[0][key], keys[1][key]},
                         fmt::format("merge: the keys {:?} and {:?}", names[0].all()[key], names[1].all()[key]));
  }
  const auto origins = origins_of(frames, names, options.suffixes);

  for (const int side : {left_side, right_side}) {
    keys[side] = persisted_columns(runs, keys[side]);
    for (std::size_t key = 0; key < keys[side].size(); ++key)
      frames[side] = frames[side].assign(names[side].all()[key], keys[side][key]);
  }
  const Joined joined(runs, keys, options.how);
  NamedColumns columns;
  for (const auto& [name, side, input, is_shared_key] : origins) {
    columns.emplace_back(name, is_shared_key ? joined.key({frames[0].column(input), frames[1].column(input)})
                                             : joined.column(side, frames[side].column(input)));
  }
  auto result = DataFrame::from_columns(columns);
  if (options.how != Join::outer || joined.is_lopsided()) return result;
  Columns sort_keys;
  for (std::size_t key = 0; key < keys[0].size(); ++key) {
    const auto column = joined.key({keys[0][key], keys[1][key]});
    // Here pandas puts a missing time first, and any other missing key last.
    sort_keys.push_back(column.type().kind == ColumnKind::timestamp ? values_or(parts_of(column), INT64_MIN) : column);
  }
  return with_rows(result, taking(sorting_order(sort_keys)));
}

}  // namespace shoal::relations
