#include "storage/tables/parquet_write.hpp"

#include "core/ir/dtype_table.hpp"
#include "device/device.hpp"
#include "storage/tables/arrow_plugin.hpp"
#include "storage/tables/parquet_folder.hpp"
#include "storage/tables/parquet_format.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>

namespace shoal {
namespace {

// The inputs of a task in turn, in host memory.
class HostInputs {
 public:
  HostInputs(Device& device, std::span<const Bytes> inputs) : device_(device), left_(inputs) {}

  Bytes next() {
    require_of_call(!left_.empty());
    const auto input = std::exchange(left_, left_.subspan(1))[0];
    if (device_.info().kind == DeviceKind::cpu || input.empty()) return input;
    auto* copy = copies_.emplace_back(allocate_host(std::ssize(input))).get();
    device_.copy(copy, input.data(), std::ssize(input));
    device_.finish();
    return {copy, input.size()};
  }

 private:
  Device& device_;
  std::span<const Bytes> left_;
  std::vector<HostMemory> copies_;
};

// A column of strings, with no more of its dictionary than the file needs.
struct FileStrings {
  Dictionary dictionary;
  std::vector<std::int32_t> codes;  // empty if they are the column's own
};

FileStrings strings_for_file(std::span<const std::int32_t> codes, Bytes offset_bytes, Bytes bytes,
                             bool is_categorical) {
  const auto entries = std::ssize(offset_bytes) / item_bytes(DType::int64) - 1;
  require_of_call(entries >= 0 && std::ranges::all_of(codes, [&](auto code) { return code >= -1 && code < entries; }));
  const auto* offsets = reinterpret_cast<const std::int64_t*>(offset_bytes.data());
  const auto text_of = [&](std::int64_t code) {
    require_of_call(0 <= offsets[code] && offsets[code] <= offsets[code + 1] && offsets[code + 1] <= std::ssize(bytes));
    return std::string_view(reinterpret_cast<const char*>(bytes.data()) + offsets[code],
                            offsets[code + 1] - offsets[code]);
  };
  std::vector<std::string_view> texts;
  if (is_categorical || entries <= std::ssize(codes)) {
    for (std::int64_t code = 0; code < entries; ++code) texts.push_back(text_of(code));
    return {Dictionary::of(std::move(texts)), {}};
  }

  // A bit for each string that the rows have. A string's code in the file is the number of such bits before its own.
  std::vector<std::uint64_t> used(ceil_div(entries, 64));
  for (const auto code : codes) {
    if (code >= 0) used[code / 64] |= std::uint64_t{1} << code % 64;
  }
  std::vector<std::int32_t> used_before(used.size());
  for (std::int64_t word = 0; word < std::ssize(used); ++word) {
    used_before[word] = static_cast<std::int32_t>(texts.size());
    for (auto bits = used[word]; bits != 0; bits &= bits - 1)
      texts.push_back(text_of(64 * word + std::countr_zero(bits)));
  }
  std::vector<std::int32_t> own_codes(codes.size());
  std::ranges::transform(codes, own_codes.begin(), [&](std::int32_t code) {
    return code < 0 ? -1 : used_before[code / 64] + std::popcount(used[code / 64] << (63 - code % 64)) - 1;
  });
  return {Dictionary::of(std::move(texts)), std::move(own_codes)};
}

WrittenColumn next_column(WordReader& words) {
  const auto next = [&]<class Enum>(Enum last) {
    return static_cast<Enum>(words.next_up_to(static_cast<std::size_t>(last)));
  };
  return {words.next_text(),
          {.kind = next(ColumnKind::string),
           .dtype = next(static_cast<DType>(dtype_count - 1)),
           .unit = next(TimeUnit::ns),
           .timezone = words.next_text(),
           .missing = next(MissingAs::na),
           .categorical = words.next() != 0},
          words.next() != 0};
}

}  // namespace

std::string describe_columns(std::span<const WrittenColumn> columns) {
  std::vector<ColumnView> views;
  Words words;
  const auto put = [&](auto... values) { (words.push_back(static_cast<std::int64_t>(values)), ...); };
  for (const auto& [name, type, has_validity] : columns) {
    views.push_back({name, type});
    append_text(words, name);
    put(type.kind, type.dtype, type.unit);
    append_text(words, type.timezone);
    put(type.missing, type.categorical, has_validity);
  }
  export_schema(views);
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]};
}

void write_parquet_part(Device& device, const RoutineCall& call) {
  const auto [part, parts, rows, group_rows] = arguments_of<4>(call.arguments);
  const auto& texts = call.routine.texts;
  require_of_call(texts.size() == 4 && !texts[3].empty() && texts[3].size() % sizeof(std::int64_t) == 0 &&
                  group_rows > 0);
  Words description(texts[3].size() / sizeof(std::int64_t));
  std::memcpy(description.data(), texts[3].data(), texts[3].size());

  HostInputs inputs(device, call.inputs);
  std::vector<ColumnView> views;
  std::deque<FileStrings> strings;
  for (WordReader words(description); !words.done();) {
    const auto [name, type, has_validity] = next_column(words);
    auto& view = views.emplace_back(ColumnView{name, type, sized(inputs.next(), {rows}, type.dtype)});
    if (has_validity) view.is_valid = sized(inputs.next(), {rows}, DType::boolean);
    if (type.kind != ColumnKind::string) continue;
    require_of_call(type.dtype == DType::int32);
    const std::span codes(reinterpret_cast<const std::int32_t*>(view.values), rows);
    const auto offsets = inputs.next();
    const auto& own = strings.emplace_back(strings_for_file(codes, offsets, inputs.next(), type.categorical));
    view.dictionary = &own.dictionary;
    if (!own.codes.empty()) view.values = reinterpret_cast<const std::byte*>(own.codes.data());
  }
  SHOAL_FROM_ARROW_PLUGIN(shoal_encode_parquet)(views, rows, {texts[2], group_rows},
                                                [&](auto bytes) { put_parquet_part(texts, part, parts, bytes); });
}

}  // namespace shoal
