#include "storage/tables/parquet_read.hpp"

#include "core/ir/dtype_table.hpp"
#include "core/os/log.hpp"
#include "storage/tables/arrow_plugin.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace shoal {
namespace {

constexpr std::int64_t trailer_bytes = 8;  // the footer's length and the signature
constexpr std::int64_t usual_footer_bytes = 64 << 10;
constexpr std::int64_t max_footer_bytes = 1 << 30;
// A longer chunk is read a few pages at a time, since no memory limit counts these buffers.
constexpr std::int64_t max_whole_chunk_bytes = 16 << 20;

using PieceWords = std::array<std::int64_t, sizeof(ChunkRows) / sizeof(std::int64_t)>;

std::vector<std::byte> last_bytes(const TableFile& file, std::int64_t count) {
  std::vector<std::byte> bytes(std::min(count, file.size_bytes));
  file.read(file.size_bytes - std::ssize(bytes), bytes);
  return bytes;
}

// Gives `visit` the index of each piece, in any order, with the start of its chunk.
void for_each_piece(const ParquetRows& rows, bool wants_only_strings, const auto& visit) {
  rows.file.reading([&] {
    const auto naming = [&](std::size_t piece, std::span<const std::byte> bytes) {
      try {
        visit(piece, ChunkBytes{rows.file, bytes});
      } catch (const Error& error) {
        fail(error.code(), "column {:?}: {}", rows.column, error.what());
      } catch (const std::bad_alloc&) {
        throw;
      } catch (const std::exception& error) {
        fail(Errc::invalid_argument, "column {:?}: {:?}", rows.column, error.what());
      }
    };
    std::vector<ByteRange> ranges;
    std::vector<std::size_t> pieces;
    for (std::size_t piece = 0; piece < rows.pieces.size(); ++piece) {
      const auto& chunk = rows.pieces[piece].chunk;
      auto range = chunk.bytes;
      if (range.length <= 0) fail(Errc::invalid_argument, "column {:?}: its pages lie outside the file", rows.column);
      if (wants_only_strings && chunk.dictionary_bytes > 0) range.length = chunk.dictionary_bytes;
      if (range.length > max_whole_chunk_bytes) {
        naming(piece, {});
      } else {
        ranges.push_back(range);
        pieces.push_back(piece);
      }
    }
    rows.file.read(ranges, [&](std::size_t range, std::span<const std::byte> bytes) { naming(pieces[range], bytes); });
  });
}

void fill_constant(const ColumnTarget& target, std::int64_t rows, std::optional<std::int64_t> value, bool has_strings) {
  if (target.is_valid != nullptr) std::memset(target.is_valid, value ? 1 : 0, rows);
  if (target.dtype == DType::float16) {
    std::fill_n(reinterpret_cast<Float16*>(target.values), rows, Float16(std::numeric_limits<double>::quiet_NaN()));
    return;
  }
  visit_built_in(target.dtype, [&]<class T>(T) {
    const auto missing =
        std::is_floating_point_v<T> ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(has_strings ? -1 : 0);
    std::fill_n(reinterpret_cast<T*>(target.values), rows, value ? static_cast<T>(*value) : missing);
  });
}

// The local codes of each piece follow those of the piece before it.
void decode_codes(const ParquetRows& rows, std::span<const std::int64_t> starts, std::int32_t* codes) {
  const auto decode = SHOAL_FROM_ARROW_PLUGIN(shoal_decode_parquet_codes);
  std::vector<std::int64_t> firsts(rows.pieces.size() + 1);
  for_each_piece(rows, false, [&](std::size_t piece, const ChunkBytes& bytes) {
    firsts[piece + 1] = decode(rows.pieces[piece], bytes, codes + starts[piece]);
  });
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  require_of_call(firsts.back() < INT32_MAX);
  for (std::size_t piece = 1; piece < rows.pieces.size(); ++piece) {
    const auto first = static_cast<std::int32_t>(firsts[piece]);
    for (auto& code : std::span(codes + starts[piece], rows.pieces[piece].count)) code += code < 0 ? 0 : first;
  }
}

void decode_values(const ParquetRows& rows, std::span<const std::int64_t> starts, const ColumnTarget& target) {
  const auto decode = SHOAL_FROM_ARROW_PLUGIN(shoal_decode_parquet_values);
  bool all_fit = true;
  for_each_piece(rows, false, [&](std::size_t piece, const ChunkBytes& bytes) {
    all_fit &= decode(rows.pieces[piece], bytes,
                      {target.dtype, target.values + starts[piece] * item_bytes(target.dtype),
                       target.is_valid == nullptr ? nullptr : target.is_valid + starts[piece]});
  });
  if (all_fit) return;
  logging::warning(
      "column {:?} of {:?} has INT96 times that its unit cannot hold, and they wrap around; set "
      "coerce_int96_timestamp_unit to a coarser unit",
      rows.column, rows.file.name());
}

void fill_ranges(const ParquetRows& rows, std::span<const std::int64_t> starts, const ColumnTarget& target) {
  if (target.is_valid != nullptr) std::memset(target.is_valid, 1, starts.back());
  visit_built_in(target.dtype, [&]<class T>(T) {
    auto* next = reinterpret_cast<T*>(target.values);
    for (const auto& [leaf, chunk, skipped, count] : rows.pieces) {
      // The product alone may overflow.
      const auto step = static_cast<std::uint64_t>(leaf.range_step);
      for (auto row = skipped; row < skipped + count; ++row)
        *next++ = static_cast<T>(static_cast<std::int64_t>(chunk.range_start + row * step));
    }
  });
}

}  // namespace

ParquetFooter read_parquet_footer(const TableFile& file, const FooterSettings& settings) {
  const auto parse = SHOAL_FROM_ARROW_PLUGIN(shoal_parse_parquet_footer);
  return file.reading([&] {
    auto tail = last_bytes(file, usual_footer_bytes);
    const std::string_view text(reinterpret_cast<const char*>(tail.data()), tail.size());
    if (text.ends_with("PARE")) fail(Errc::invalid_argument, "it is encrypted");
    if (std::ssize(text) < trailer_bytes || !text.ends_with("PAR1"))
      fail(Errc::invalid_argument, "it is not a Parquet file, or it is cut short");
    std::uint32_t length = 0;
    std::memcpy(&length, &tail[tail.size() - trailer_bytes], sizeof length);
    if (length > std::min(file.size_bytes - trailer_bytes, max_footer_bytes))
      fail(Errc::invalid_argument, "its footer claims to have {} bytes", length);
    if (length + trailer_bytes > std::ssize(tail)) tail = last_bytes(file, length + trailer_bytes);
    ParquetFooter footer;
    parse(std::span(tail).last(length + trailer_bytes).first(length), file.size_bytes, settings, footer);
    return footer;
  });
}

Contents inspect_parquet(const TableFile& file) {
  const auto [columns, groups] = read_parquet_footer(file, {});
  Contents contents{.format = "Parquet"};
  for (const auto& column : columns) {
    const auto& field = column.field;
    const bool is_supported = field.type.kind != ColumnKind::unsupported;
    auto& info =
        contents.arrays.emplace_back(ArrayInfo{.name = field.name,
                                               .shape = {std::reduce(groups.begin(), groups.end())},
                                               .dtype = is_supported ? to_string(field.type) : field.arrow_type,
                                               .problem = is_supported ? "" : "its type is not supported"});
    if (!groups.empty()) info.chunks = {std::ranges::max(groups)};
    if (!column.codec.empty() && column.codec != "uncompressed") info.codecs = {column.codec};
  }
  std::ranges::sort(contents.arrays, {}, &ArrayInfo::name);
  return contents;
}

Words encode(const ParquetRows& rows) {
  Words words{std::ssize(rows.pieces), rows.constant.has_value(), rows.constant.value_or(0)};
  if (rows.pieces.empty()) return words;
  rows.file.append_to(words);
  append_text(words, rows.column);
  for (const auto& piece : rows.pieces) std::ranges::copy(std::bit_cast<PieceWords>(piece), std::back_inserter(words));
  return words;
}

void decode_parquet_rows(const Routine& routine, std::span<const std::int64_t> arguments, std::int64_t rows,
                         std::span<const ColumnTarget> targets) {
  require_of_call(targets.size() == 1);
  const auto& target = targets[0];
  WordReader words(arguments);
  const auto pieces = words.next_up_to(arguments.size());
  const bool has_constant = words.next() != 0;
  const auto constant = words.next();
  if (pieces == 0)
    return fill_constant(target, rows, has_constant ? std::optional(constant) : std::nullopt, target.has_strings);

  ParquetRows source{TableFile::from(words, routine.texts), words.next_text()};
  std::vector<std::int64_t> starts{0};
  while (source.pieces.size() < pieces) {
    PieceWords own{};
    std::ranges::copy(words.take(own.size()), own.begin());
    const auto& piece = source.pieces.emplace_back(std::bit_cast<ChunkRows>(own));
    require_of_call(piece.skipped >= 0 && piece.count > 0 && piece.count <= rows - starts.back());
    starts.push_back(starts.back() + piece.count);
  }
  require_of_call(starts.back() == rows);

  if (target.has_strings) return decode_codes(source, starts, reinterpret_cast<std::int32_t*>(target.values));
  if (source.pieces[0].leaf.range_step != 0) return fill_ranges(source, starts, target);
  decode_values(source, starts, target);
}

LocalStrings read_parquet_strings(const ParquetRows& rows, bool are_ordered) {
  const auto decode = SHOAL_FROM_ARROW_PLUGIN(shoal_decode_parquet_strings);
  std::vector<StringNumbering> pieces(rows.pieces.size());
  for_each_piece(rows, true,
                 [&](std::size_t piece, const ChunkBytes& bytes) { decode(rows.pieces[piece], bytes, pieces[piece]); });
  std::vector<std::string_view> texts;
  for (const auto& piece : pieces) {
    if (pieces.size() > 1) texts.insert(texts.end(), piece.texts().begin(), piece.texts().end());
    if (!are_ordered || std::ranges::is_sorted(piece.texts())) continue;
    fail(Errc::invalid_argument, "column {:?} of {:?} has categories in an order of their own, which is not supported",
         rows.column, rows.file.name());
  }
  return local_strings_of(pieces.size() == 1 ? pieces[0].texts() : texts);
}

}  // namespace shoal
