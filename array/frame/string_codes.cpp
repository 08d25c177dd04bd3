#include "array/frame/string_codes.hpp"

#include "array/lower/deferred.hpp"
#include "array/order/take.hpp"
#include "core/base/text_order.hpp"

#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>

#include <algorithm>
#include <unordered_map>

namespace shoal {
namespace {

// Dictionaries that are ready, and have no more strings than this together, are merged at once. Their codes then need
// no deferred array.
constexpr std::int64_t max_eager_strings = 1 << 16;
// A large table has chunks, so that a worker with little memory can take from it.
constexpr std::int64_t table_chunk = 1 << 20;

Array table_of(std::vector<std::int32_t> codes) {
  codes.insert(codes.begin(), -1);
  return from_array(codes, {std::ssize(codes)}, {.chunks = table_chunk});
}

// Without a table, if the new codes are the old ones with a gap, as when one string is added.
std::function<Array(const Array&)> recoding(const Dictionary& from, const Dictionary& to) {
  if (from.size() == to.size() || from.size() == 0) return std::identity();
  auto codes = from.codes_in(to);
  std::int32_t unchanged = 0;
  while (unchanged < from.size() && codes[unchanged] == unchanged) ++unchanged;
  if (unchanged == from.size()) return std::identity();
  if (const auto gap = codes[unchanged] - unchanged; codes.back() == from.size() - 1 + gap)
    return [=](const Array& old) { return where(old < unchanged, old, old + gap); };
  return std::bind_front(looked_up, table_of(std::move(codes)));
}

// These have the same dictionary, so they share a table.
void recode(const std::vector<ColumnParts*>& users, const LazyDictionary& to) {
  const auto from = users[0]->dictionary;
  const auto build = [from, to](const expr::Inputs& inputs) {
    const auto recoded = recoding(from.get(), to.get());
    std::vector<Expr> results;
    results.reserve(inputs.size());
    for (const auto& codes : inputs) results.push_back(expression_of(recoded(array_of(codes))));
    return results;
  };
  expr::Inputs inputs;
  std::vector<Grid> grids;
  grids.reserve(users.size());
  for (const auto* user : users) grids.push_back(inputs.emplace_back(expression_of(user->values))->grid);
  const auto results =
      to.is_ready() ? build(inputs)
                    : deferred(DType::int32, std::move(grids), std::move(inputs),
                               [build](const expr::Inputs& ready, FirstRuns&, const auto&) { return build(ready); });
  for (std::size_t i = 0; i < users.size(); ++i) {
    users[i]->values = array_of(results[i]);
    users[i]->dictionary = to;
  }
}

Dictionary merged(const std::vector<LazyDictionary>& dictionaries) {
  std::vector<const Dictionary*> parts(dictionaries.size());
  std::ranges::transform(dictionaries, parts.begin(), [](const LazyDictionary& lazy) { return &lazy.get(); });
  return Dictionary::merged(parts);
}

}  // namespace

Array looked_up(const Array& table, const Array& codes) {
  return array_of(rechunk(expression_of(take_checked(table, codes + 1, 0)), expression_of(codes)->grid));
}

void unify_dictionaries(std::span<ColumnParts> all) {
  std::vector<LazyDictionary> distinct;
  std::unordered_map<const void*, std::vector<ColumnParts*>> users;
  std::int64_t strings = 0;
  for (auto& parts : all) {
    auto& own = users[parts.dictionary.identity()];
    own.push_back(&parts);
    if (own.size() > 1) continue;
    distinct.push_back(parts.dictionary);
    strings += parts.dictionary.is_ready() ? parts.dictionary.get().size() : max_eager_strings + 1;
  }
  if (distinct.size() <= 1) return;
  const LazyDictionary common([distinct] { return merged(distinct); });
  if (strings <= max_eager_strings) common.get();
  for (const auto& dictionary : distinct) recode(users[dictionary.identity()], common);
}

Column Column::strings(const std::vector<std::optional<std::string>>& texts, const Chunks& chunks) {
  std::vector<std::string_view> present;
  present.reserve(texts.size());
  for (const auto& text : texts) {
    if (text) present.emplace_back(*text);
  }
  std::vector<std::int32_t> ranks(present.size());
  auto dictionary = Dictionary::of(sorted_distinct(present, ranks));
  std::vector<std::int32_t> codes(texts.size(), -1);
  for (std::size_t row = 0, next = 0; row < texts.size(); ++row) {
    if (texts[row]) codes[row] = ranks[next++];
  }
  const auto values = from_array(codes, {std::ssize(codes)}, {.chunks = chunks});
  return column_of({{.kind = ColumnKind::string}, values, {}, LazyDictionary(std::move(dictionary))});
}

Column Column::from_codes(const Array& codes, const std::vector<std::string>& dictionary) {
  if (!is_integer(codes.dtype()))
    fail(Errc::invalid_argument, "from_codes: codes must be integers, not {}", to_string(codes.dtype()));
  std::vector<std::string_view> texts(dictionary.begin(), dictionary.end());
  const auto is_outside = codes < -1 || codes >= dictionary.size();
  auto values = guarded(shoal::where(is_outside, -1, codes.astype(DType::int32)), is_outside.any(),
                        fmt::format("from_codes: a code is neither -1 nor one of {} strings", dictionary.size()));
  if (std::ranges::adjacent_find(texts, std::greater_equal()) != texts.end()) {
    std::vector<std::int32_t> ranks(texts.size());
    texts = sorted_distinct(texts, ranks);
    values = looked_up(table_of(std::move(ranks)), values);
  }
  return column_of({{.kind = ColumnKind::string}, values, {}, LazyDictionary(Dictionary::of(std::move(texts)))});
}

}  // namespace shoal
