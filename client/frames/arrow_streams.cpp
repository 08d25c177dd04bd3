#include "array/frame/column_parts.hpp"
#include "array/frame/even_partitions.hpp"
#include "array/lower/access.hpp"
#include "core/ir/dtype_table.hpp"
#include "core/os/parallel_for.hpp"
#include "core/os/system.hpp"
#include "storage/tables/arrow_export.hpp"
#include "storage/tables/arrow_fields.hpp"
#include "storage/tables/arrow_import.hpp"

#include <shoal/table_files.hpp>

#include <algorithm>
#include <cerrno>
#include <set>
#include <system_error>

namespace shoal {
namespace {

constexpr std::int64_t min_thread_rows = 1 << 18;
constexpr std::int64_t max_batch_rows = 1 << 20;
constexpr std::int64_t max_batch_values = 1 << 26;

// Up to 16 of at least half a million rows, and more only where they would be larger than an array's chunks.
std::int64_t automatic_partitions(std::int64_t rows) {
  return std::max(std::clamp<std::int64_t>(rows / 500'000, 1, 16),
                  (rows + automatic_chunk_elements - 1) / automatic_chunk_elements);
}

void check(OwnedStream& stream, int status) {
  if (status == 0) return;
  const auto* cause = stream->get_last_error == nullptr ? nullptr : stream->get_last_error(stream.get());
  fail(status == ENOMEM ? Errc::out_of_memory : Errc::io, "the Arrow stream failed: {}",
       cause == nullptr ? std::generic_category().message(status) : cause);
}

// The rows of one column, in a share for each thread.
struct Shares {
  Cuts cuts;
  std::vector<std::vector<ArrowRows>> pieces;

  Shares(std::span<const ArrowRows> batches, std::int64_t rows, int threads)
      : cuts(even_partitions(rows, std::clamp<std::int64_t>(rows / min_thread_rows, 1, threads))),
        pieces(cuts.count()) {
    std::int64_t share = 0;
    std::int64_t done = 0;
    for (auto rest : batches) {
      while (share + 1 < cuts.count() && done + rest.count > cuts.start(share + 1)) {
        const auto taken = cuts.start(share + 1) - done;
        pieces[share++].push_back(rest.slice(0, taken));
        rest = rest.slice(taken, rest.count - taken);
        done += taken;
      }
      pieces[share].push_back(rest);
      done += rest.count;
    }
  }

  template <class Job>
  void each(const Job& job) const {
    parallel_for(cuts.count(), static_cast<int>(cuts.count()), job);
  }

  HostMemory copied(DType dtype, void (*copy)(const ArrowRows&, std::byte*)) const {
    auto memory = allocate_host(cuts.length() * item_bytes(dtype));
    each([&](std::int64_t share) {
      auto row = cuts.start(share);
      for (const auto& rows : pieces[share]) {
        copy(rows, memory.get() + std::exchange(row, row + rows.count) * item_bytes(dtype));
      }
    });
    return memory;
  }

  Dictionary encoded(std::int32_t* codes) const {
    std::vector<Dictionary> own(cuts.count());
    each([&](std::int64_t share) { own[share] = encode_strings(pieces[share], codes + cuts.start(share)); });
    if (own.size() == 1) return std::move(own[0]);
    std::vector<const Dictionary*> parts(own.size());
    std::ranges::transform(own, parts.begin(), [](const Dictionary& part) { return &part; });
    auto whole = Dictionary::merged(parts);
    each([&](std::int64_t share) {
      translate_codes({codes + cuts.start(share), codes + cuts.start(share + 1)}, own[share].codes_in(whole));
    });
    return whole;
  }
};

Column imported(const ArrowField& field, std::span<const ArrowRows> batches, const Cuts& partitions, int threads) {
  auto type = field.type;
  if (type.kind == ColumnKind::unsupported) {
    return unsupported_column(partitions, fmt::format("column {:?} has the Arrow type {}, which shoal does not support",
                                                      field.name, field.arrow_type));
  }
  if (field.is_ordered && !std::ranges::all_of(batches, has_sorted_categories)) {
    return unsupported_column(partitions, fmt::format("column {:?} is an {} whose order is not that of its strings, "
                                                      "which shoal does not support",
                                                      field.name, field.arrow_type));
  }
  const Shares shares(batches, partitions.length(), threads);
  const auto on_host = [&](HostMemory memory, DType dtype) {
    return array_of(make_expression(expr::Host{std::move(memory)}, dtype, Grid{partitions}));
  };
  if (type.kind == ColumnKind::string) {
    const auto codes = allocate_host(partitions.length() * item_bytes(type.dtype));
    LazyDictionary dictionary(shares.encoded(reinterpret_cast<std::int32_t*>(codes.get())));
    return column_of({type, on_host(codes, type.dtype), {}, std::move(dictionary)});
  }
  std::optional<Array> is_valid;
  if (!is_float(type.dtype) && std::ranges::any_of(batches, has_nulls)) {
    is_valid = on_host(shares.copied(DType::boolean, copy_validity), DType::boolean);
    if (type.kind == ColumnKind::number) type.missing = std::max(type.missing, MissingAs::nan);
  }
  return column_of({type, on_host(shares.copied(type.dtype, copy_values), type.dtype), std::move(is_valid)});
}

// What an outgoing stream holds.
struct Outgoing {
  std::shared_ptr<const HostFrame> frame;
  std::vector<ColumnView> columns{};
  std::int64_t next_row = 0;
  bool has_begun = false;  // a frame without rows still gives a batch, which carries its categories
  std::string last_error{};

  static Outgoing& of(ArrowArrayStream* stream) { return *static_cast<Outgoing*>(stream->private_data); }

  OwnedBatch next() {
    const auto most = std::min(max_batch_rows, max_batch_values / std::max<std::int64_t>(std::ssize(columns), 1) + 1);
    const auto rows = std::min(frame->size() - next_row, most);
    if (rows == 0 && has_begun) return {};
    auto batch = export_batch(columns, next_row, rows, frame);
    next_row += rows;
    has_begun = true;
    return batch;
  }

  // An exception must not reach a caller that is written in C.
  template <class Action>
  int status_of(const Action& action) {
    try {
      action();
      return 0;
    } catch (...) {
      const auto error = current_error(Errc::out_of_memory);
      last_error = error.what();
      return error.code() == Errc::out_of_memory ? ENOMEM : EINVAL;
    }
  }
};

const std::byte* bytes_of(const HostArray& array) { return detail::Access::values(array).memory.get(); }

}  // namespace

DataFrame from_arrow(ArrowArrayStream* stream, const FrameOptions& options) {
  if (stream == nullptr || stream->release == nullptr) {
    fail(Errc::invalid_argument, "the Arrow stream is null, or has been read and released already");
  }
  OwnedStream source(stream);
  if (options.npartitions.value_or(1) < 1) {
    fail(Errc::invalid_argument, "npartitions must be positive, not {}", *options.npartitions);
  }
  OwnedSchema schema;
  check(source, source->get_schema(source.get(), schema.get()));
  const auto fields = fields_of(*schema);
  std::set<std::string_view> names;
  std::vector<std::size_t> kept;
  for (std::size_t column = 0; column < fields.size(); ++column) {
    const auto& field = fields[column];
    if (!names.insert(field.name).second) fail(Errc::invalid_argument, "two columns are named {:?}", field.name);
    if (!field.is_unnamed_index) kept.push_back(column);
  }
  if (kept.empty()) fail(Errc::invalid_argument, "the Arrow stream has no column, and a frame needs one");

  std::vector<OwnedBatch> batches;
  std::int64_t rows = 0;
  while (true) {
    OwnedBatch batch;
    check(source, source->get_next(source.get(), batch.get()));
    if (!batch) break;
    rows += batch_column(*schema, *batch, 0).count;
    batches.push_back(std::move(batch));
  }

  const auto partitions = even_partitions(rows, options.npartitions.value_or(automatic_partitions(rows)));
  // The threads share out the rows of a long table, and the columns of a wide one.
  const auto cpus =
      static_cast<int>(std::clamp<std::int64_t>(rows * std::ssize(kept) / min_thread_rows, 1, usable_cpus()));
  const auto row_threads = static_cast<int>(std::clamp<std::int64_t>(rows / min_thread_rows, 1, cpus));
  NamedColumns columns(kept.size());
  parallel_for(std::ssize(kept), cpus / row_threads, [&](std::int64_t i) {
    std::vector<ArrowRows> pieces;
    pieces.reserve(batches.size());
    for (const auto& batch : batches) pieces.push_back(batch_column(*schema, *batch, kept[i]));
    columns[i] = {fields[kept[i]].name, imported(fields[kept[i]], pieces, partitions, row_threads)};
  });
  return DataFrame::from_columns(columns);
}

void to_arrow(const HostFrame& frame, ArrowArrayStream* stream) {
  if (stream == nullptr) fail(Errc::invalid_argument, "to_arrow needs a stream to fill, not a null pointer");
  auto outgoing = std::make_unique<Outgoing>(Outgoing{std::make_shared<const HostFrame>(frame)});
  for (const auto& name : frame.columns()) {
    const auto column = frame.column(name);
    const auto& parts = parts_of(column);  // which the frame keeps
    outgoing->columns.push_back({name, parts.type, bytes_of(parts.values),
                                 parts.is_valid ? bytes_of(*parts.is_valid) : nullptr,
                                 parts.type.kind == ColumnKind::string ? &parts.dictionary.get() : nullptr});
  }
  export_schema(outgoing->columns);  // refuses a column now, with an Error
  *stream = {
      .get_schema =
          [](ArrowArrayStream* self, ArrowSchema* out) {
            return Outgoing::of(self).status_of([&] { export_schema(Outgoing::of(self).columns).move_to(out); });
          },
      .get_next =
          [](ArrowArrayStream* self, ArrowArray* out) {
            return Outgoing::of(self).status_of([&] { Outgoing::of(self).next().move_to(out); });
          },
      .get_last_error = [](ArrowArrayStream* self) { return Outgoing::of(self).last_error.c_str(); },
      .release =
          [](ArrowArrayStream* self) {
            delete &Outgoing::of(self);
            self->release = nullptr;
          },
      .private_data = outgoing.release(),
  };
}

}  // namespace shoal
