#include "python/native/keeping.hpp"

#include "array/api/broadcast.hpp"
#include "array/lower/listing.hpp"
#include "client/arrays/persisted.hpp"
#include "client/arrays/start_persist.hpp"
#include "client/connection.hpp"
#include "python/native/kept.hpp"
#include "python/native/package.hpp"
#include "python/native/partial_reads.hpp"
#include "python/native/waiting.hpp"

#include <boost/intrusive/list.hpp>

#include <algorithm>
#include <complex>
#include <ranges>
#include <unordered_map>

namespace shoal::python {
namespace {

// A chain is cut once it is this deep and the program is where it was at the last cut, or at twice the depth. So a loop
// is cut at one place, and its graphs repeat.
constexpr std::int64_t long_depth = 128;
// From here on it is cut even if it must spill.
constexpr std::int64_t max_depth = 4096;

struct Names {
  std::unordered_multimap<const Expression*, Variable*> lazy;
  // Those that have been set since values were last kept.
  boost::intrusive::list<Variable, boost::intrusive::constant_time_size<false>> fresh;
  std::vector<std::uint64_t> last_computed;  // the serials of the last call's work, falling
  std::pair<const void*, int> last_cut;
};

// It outlives every array.
Names& names() {
  static auto* const all = new Names;
  return *all;
}

bool is_free(const Expression& node) {
  return node.as<expr::Constant>() != nullptr || node.as<expr::Position>() != nullptr;
}

bool takes_work(const Expression& node) {
  const auto& base = node.as<expr::View>() != nullptr ? *node.inputs[0] : node;
  return !is_free(base) && base.as<expr::Stored>() == nullptr;
}

std::int64_t room_bytes(const Keeper& keeper) {
  const auto capacity = detail::Connection::of(keeper.client).latest_session()->capacity();
  const auto half = static_cast<double>(capacity.workers) * static_cast<double>(capacity.memory_bytes) / 2;
  return static_cast<std::int64_t>(std::min(half, 0x1p62)) - *keeper.kept_bytes;
}

// The named arrays that the wanted ones are made from. With `neighbours`, also the fresh ones that share an input with
// them, which would otherwise hold that input, or compute it again.
std::vector<Expr> named_around(std::vector<Expr> roots, bool neighbours) {
  const auto wanted = roots.size();
  if (neighbours) {
    for (auto& variable : names().fresh) roots.push_back(variable.value());
    names().fresh.clear();
  }
  const Listing listing(roots);
  std::vector<bool> is_needed(listing.size());
  for (const auto root : listing.roots().first(wanted)) is_needed[root] = true;
  for (Listing::Id id = 0; id < listing.size(); ++id) {
    for (const auto input : listing.inputs_of(id)) is_needed[input] = is_needed[input] || is_needed[id];
  }
  const auto would_read_more = reads_more_than_wanted(listing, wanted);
  std::vector<Expr> named;
  std::vector<bool> touches(listing.size());
  for (auto id = listing.size(); id-- > 0;) {
    touches[id] =
        !is_free(listing[id]) &&
        (is_needed[id] || std::ranges::any_of(listing.inputs_of(id), [&](auto input) { return touches[input]; }));
    const auto name = touches[id] && !would_read_more[id] ? names().lazy.find(&listing[id]) : names().lazy.end();
    if (name != names().lazy.end()) named.push_back(name->second->value());
  }
  return named;
}

// The latest first, since the next steps start from those.
std::vector<Array> those_that_fit(const Keeper& keeper, const std::vector<Expr>& arrays, const Expr& in_any_case = {}) {
  std::vector<Array> fitting;
  auto room = arrays.empty() ? 0 : room_bytes(keeper);
  for (const auto& array : std::views::reverse(arrays)) {
    if (bytes_of(*array) > room && array != in_any_case) continue;
    room -= bytes_of(*array);
    fitting.push_back(array_of(array));
  }
  return fitting;
}

// The variables that still have the old expression get the new one.
void substitute(const Expr& old, const Expr& same) {
  for (auto name = names().lazy.find(old.get()); name != names().lazy.end(); name = names().lazy.find(old.get()))
    name->second->substitute(same);
}

std::vector<Array> note_kept(const Keeper& keeper, const std::vector<Array>& lazy, std::vector<Array> kept) {
  for (std::size_t i = 0; i < lazy.size(); ++i) {
    kept[i] = array_of(as_kept(keeper, expression_of(kept[i]), expression_of(lazy[i])));
    substitute(expression_of(lazy[i]), expression_of(kept[i]));
  }
  return kept;
}

bool repeats_work(const std::vector<Expr>& roots) {
  const Listing listing(roots);
  std::vector<std::uint64_t> serials;
  for (Listing::Id id = 0; id < listing.size(); ++id) {
    if (takes_work(listing[id])) serials.push_back(listing[id].serial);
  }
  const auto earlier = std::exchange(names().last_computed, std::move(serials));
  return std::ranges::any_of(names().last_computed,
                             [&](auto serial) { return std::ranges::binary_search(earlier, serial, std::greater()); });
}

Scalar only_element(const HostArray& values) {
  const auto dtype = values.dtype();
  if (is_complex(dtype)) return values.item<std::complex<double>>();
  if (is_float(dtype)) return values.item<double>();
  return dtype == DType::uint64 ? Scalar(values.item<std::uint64_t>()) : Scalar(values.item<std::int64_t>());
}

// What was not asked for must not fail the call, so after an error it is made again without that.
Evaluated evaluate(Keeper& keeper, std::vector<Array>& keep, const std::vector<Array>& fetch,
                   const ComputeOptions& options) {
  auto all = keep;
  all.insert(all.end(), fetch.begin(), fetch.end());
  all = usable_on(keeper, all);
  const auto border = all.begin() + std::ssize(keep);
  try {
    auto outcome = waiting([&] { return keeper.client.evaluate({all.begin(), border}, {border, all.end()}, options); });
    outcome.kept = note_kept(keeper, keep, std::move(outcome.kept));
    return outcome;
  } catch (const Error& error) {
    const auto is_fetched = [&](const Array& array) {
      return std::ranges::count(fetch, expression_of(array), expression_of) > 0;
    };
    if (error.code() == Errc::cancelled || std::ranges::all_of(keep, is_fetched)) throw;
  }
  keep.clear();
  return fetch.empty() ? Evaluated() : evaluate(keeper, keep, fetch, options);
}

std::pair<const void*, int> place_in_program() {
  auto* frame = PyEval_GetFrame();
  if (frame == nullptr) return {};
  return {nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame))).ptr(), PyFrame_GetLasti(frame)};
}

}  // namespace

void add_name(Variable& variable, const Expression& value) {
  if (!takes_work(value)) return;
  names().lazy.emplace(&value, &variable);
  names().fresh.push_back(variable);
}

void remove_name(Variable& variable, const Expression& value) {
  const auto [first, end] = names().lazy.equal_range(&value);
  const auto own = std::find_if(first, end, [&](const auto& name) { return name.second == &variable; });
  if (own != end) names().lazy.erase(own);
  variable.unlink();
}

void shorten_if_long(const Expr& value) {
  if (value->depth < long_depth) return;
  const auto place = place_in_program();
  if (value->depth < 2 * long_depth && place != names().last_cut) return;
  const auto client = package().current_client();
  auto& keeper = nb::cast<Keeper&>(client);
  if (value->depth < max_depth && bytes_of(*value) > room_bytes(keeper)) return;
  names().last_cut = place;
  const auto keep = those_that_fit(keeper, named_around({value}, true), value);
  const auto usable = usable_on(keeper, keep);
  // The program builds the next stretch of the loop while this one runs, but gets no further ahead.
  const auto kept = waiting([&, earlier = keeper.last_shortening] {
    while (earlier.valid() && earlier.wait_for(Supervisor::period) != std::future_status::ready) {
      if (Supervisor::current()->wants_stop()) fail(Errc::cancelled, "the call was cancelled");
    }
    return start_persisting(keeper.client, usable);
  });
  if (!kept.empty()) keeper.last_shortening = persisted(expression_of(kept[0])->as<expr::Stored>()->owner).made;
  note_kept(keeper, keep, kept);
}

std::vector<HostArray> values_of(Keeper& keeper, const std::vector<Array>& arrays, Habit habit,
                                 const ComputeOptions& options) {
  const auto wanted = expressions_of(arrays);
  std::vector<Expr> named;
  if (habit == Habit::numpy || repeats_work(wanted)) named = named_around(wanted, habit == Habit::numpy);
  // A single number is kept here, as a constant.
  std::erase_if(named, [&](const Expr& each) {
    return (each->rank() == 0 || habit == Habit::dask) && std::ranges::count(wanted, each) > 0;
  });
  auto keep = those_that_fit(keeper, named);
  auto values = evaluate(keeper, keep, arrays, options).values;
  for (std::size_t i = 0; i < wanted.size() && habit == Habit::numpy; ++i) {
    if (wanted[i]->rank() == 0 && takes_work(*wanted[i]))
      substitute(wanted[i], filled(only_element(values[i]), wanted[i]->dtype));
  }
  return values;
}

std::vector<Array> settled(Keeper& keeper, const std::vector<Array>& arrays) {
  // Handles name them, for as long as this takes.
  std::vector<Handle> handles;
  handles.reserve(arrays.size());
  for (const auto& array : arrays) handles.emplace_back(expression_of(array));
  auto keep = those_that_fit(keeper, named_around(expressions_of(arrays), true));
  if (!keep.empty()) evaluate(keeper, keep, {}, {});
  std::vector<Array> results(arrays.size());
  std::ranges::transform(handles, results.begin(), [](const Handle& handle) { return array_of(handle.read()); });
  return usable_on(keeper, results);
}

}  // namespace shoal::python
