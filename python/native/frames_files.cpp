// Parquet, CSV, and Arrow's streams in the capsules that Python's libraries exchange.
#include "python/native/frames.hpp"
#include "python/native/storage.hpp"
#include "storage/csv/csv_table.hpp"
#include "storage/tables/arrow_abi.hpp"
#include "storage/tables/find_files.hpp"

namespace shoal::python {

template <>
RowFilter from(nb::handle object) {
  return {from<std::string>(object[0]), from<Comparison>(object[1]), from<std::vector<Literal>>(object[2])};
}

template <>
char from(nb::handle object) {
  return from<std::string>(object).at(0);
}

namespace {

using Path = std::filesystem::path;

constexpr auto stream_name = "arrow_array_stream";

nb::object read_parquet(nb::handle keeper, const std::vector<Path>& paths, nb::handle given) {
  ReadParquetOptions options{.columns = from<ColumnNames>(given["columns"]), .store = store_options(given["store"])};
  const auto take = reader_of(given);
  take("any_filters", options.any_filters);
  take("partition_rows", options.partition_rows);
  take("page_checksum_verification", options.page_checksum_verification);
  take("coerce_int96_timestamp_unit", options.coerce_int96_timestamp_unit);
  return made_on(keeper, [&](const Client& client) { return client.read_parquet(paths, options); });
}

nb::object read_csv(nb::handle keeper, const std::vector<Path>& paths, nb::handle given) {
  ReadCsvOptions options{.quotechar = from<char>(given["quotechar"]),
                         .usecols = from<ColumnNames>(given["usecols"]),
                         .parse_dates = from<ColumnNames>(given["parse_dates"]),
                         .store = store_options(given["store"])};
  const auto take = reader_of(given);
  take("sep", options.sep);
  take("decimal", options.decimal);
  take("skiprows", options.skiprows);
  take("header", options.header);
  take("names", options.names);
  take("na_values", options.na_values);
  take("keep_default_na", options.keep_default_na);
  take("thousands", options.thousands);
  take("skipfooter", options.skipfooter);
  take("skipinitialspace", options.skipinitialspace);
  take("skip_blank_lines", options.skip_blank_lines);
  take("ragged_rows", options.ragged_rows);
  take("encoding", options.encoding);
  take("blocksize", options.blocksize);
  for (const auto& [name, type] : nb::cast<nb::dict>(given["dtype"]))
    options.dtype.emplace(from<std::string>(name), from<ColumnType>(type));
  const auto header_row = from<std::int64_t>(given["header_row"]);
  return made_on(keeper, [&](const Client& client) {
    if (header_row > 0) {
      options.skiprows = lines_above_row(find_files(paths, options.store).files[0], options.encoding,
                                         options.skiprows.value_or(0), header_row);
    }
    return client.read_csv(paths, options);
  });
}

void to_parquet(nb::handle keeper, const DataFrame& frame, const Path& location, nb::handle given) {
  ParquetOptions options{.store = store_options(given["store"])};
  const auto take = reader_of(given);
  take("compression", options.compression);
  take("row_group_size", options.row_group_size);
  take("overwrite", options.overwrite);
  waiting([&, &client = nb::cast<Keeper&>(keeper).client] { client.to_parquet(frame, location, options); });
}

nb::object from_stream(nb::handle capsule, std::optional<std::int64_t> npartitions) {
  auto* stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), stream_name));
  if (stream == nullptr) throw nb::python_error();
  return columns_by_name(waiting([&] { return from_arrow(stream, {.npartitions = npartitions}); }));
}

nb::object to_stream(nb::handle keeper, const DataFrame& frame) {
  auto stream = std::make_unique<ArrowArrayStream>();
  waiting([&, &client = nb::cast<Keeper&>(keeper).client] { to_arrow(client.compute(frame), stream.get()); });
  return nb::capsule(stream.release(), stream_name, [](void* held) noexcept {
    const std::unique_ptr<ArrowArrayStream> own(static_cast<ArrowArrayStream*>(held));
    if (own->release != nullptr) own->release(own.get());
  });
}

}  // namespace

void add_frame_files(nb::module_& module) {
  define(module, "read_parquet", read_parquet);
  define(module, "read_csv", read_csv);
  define(module, "to_parquet", to_parquet);
  define(module, "frame_from_stream", from_stream);
  define(module, "frame_to_stream", to_stream);
}

}  // namespace shoal::python
