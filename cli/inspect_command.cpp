#include "cli/inspect_command.hpp"

#include "cli/table.hpp"
#include "storage/zarr/json_text.hpp"

#include <shoal/contents.hpp>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace shoal::cli {
namespace {

using Json = nlohmann::json;

struct InspectArguments {
  std::string location;
  StoreOptions store;
  bool json = false;
};

// Text from a file must not steer the terminal. It is quoted if it has anything to escape but quotes and backslashes.
std::string printable(const std::string& text) {
  const auto quoted = fmt::format("{:?}", text);
  const std::size_t harmless = std::ranges::count(text, '"') + std::ranges::count(text, '\\');
  return quoted.size() == text.size() + harmless + 2 ? text : quoted;
}

std::string listed(const std::vector<std::string>& texts) {
  return texts.empty() ? "-" : printable(fmt::to_string(fmt::join(texts, ", ")));
}

std::string chunks_of(const ArrayInfo& array) {
  if (array.chunks.empty()) return "-";
  return to_string(array.chunks) + (array.shards.empty() ? "" : " in shards of " + to_string(array.shards));
}

std::string as_table(const Contents& contents) {
  std::vector<Row> rows{{"array", "shape", "dtype", "chunks", "codecs", "dimensions"}};
  std::string problems;
  for (const auto& array : contents.arrays) {
    const auto name = array.name.empty() ? "." : printable(array.name);
    const bool is_known = !array.dtype.empty();
    rows.push_back({name, is_known ? to_string(array.shape) : "-", is_known ? printable(array.dtype) : "-",
                    chunks_of(array), listed(array.codecs), listed(array.dimension_names)});
    if (!array.problem.empty()) problems += fmt::format("- {}: {}\n", name, printable(array.problem));
  }
  return fmt::format("{}\n\n{}{}{}", contents.format, contents.arrays.empty() ? "No arrays.\n" : aligned(rows),
                     problems.empty() ? "" : "\nshoal cannot open:\n", problems);
}

// Zarr's attributes may hold Python's bare NaN and Infinity, which other readers of JSON refuse.
void quote_non_finite(Json& value) {
  if (value.is_number_float() && !std::isfinite(value.get<double>())) value = format_json(value);
  if (!value.is_structured()) return;
  for (auto& member : value) quote_non_finite(member);
}

Json attributes_of(const std::string& text) {
  auto attributes = parse_json(text);
  quote_non_finite(attributes);
  return attributes;
}

Json lengths_of(const Shape& shape) { return std::vector(shape.begin(), shape.end()); }

std::string as_json(const Contents& contents) {
  auto groups = Json::array();
  for (const auto& group : contents.groups)
    groups.push_back({{"name", group.name}, {"attributes", attributes_of(group.attributes)}});
  auto arrays = Json::array();
  for (const auto& array : contents.arrays) {
    arrays.push_back({{"name", array.name},
                      {"shape", lengths_of(array.shape)},
                      {"dtype", array.dtype},
                      {"chunks", array.chunks.empty() ? Json() : lengths_of(array.chunks)},
                      {"shards", array.shards.empty() ? Json() : lengths_of(array.shards)},
                      {"codecs", array.codecs},
                      {"dimension_names", array.dimension_names},
                      {"attributes", attributes_of(array.attributes)},
                      {"problem", array.problem.empty() ? Json() : Json(array.problem)}});
  }
  const Json document{{"format", contents.format}, {"groups", groups}, {"arrays", arrays}};
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace

void add_inspect(Command parent) {
  const auto arguments = std::make_shared<InspectArguments>();
  const auto command = parent.subcommand(
      "inspect", "List the arrays in a Zarr store, or in a file of HDF5, NetCDF, Parquet, .npz or .npy",
      "  shoal inspect ocean.nc\n  shoal inspect --json scans.h5\n  shoal inspect --anonymous "
      "s3://bucket/climate.zarr");
  auto& store = arguments->store;
  const auto into = [](std::string& text) { return [&text](const std::string& value) { text = value; }; };
  command.text("location", "PATH", "A file, a folder, or an s3:// or https:// URL", into(arguments->location));
  command.flag("--json", "Print JSON, with the groups and all attributes, instead of a table", arguments->json);
  command.flag("--anonymous", "Send no credentials, as public buckets want", store.anonymous);
  command.text("--endpoint-url", "URL", "An S3 server other than AWS's", into(store.endpoint_url));
  command.text("--profile", "NAME", "Take the credentials of this AWS profile", into(store.profile));
  command.text("--region", "NAME", "The bucket's region", into(store.region));
  command.action([=] {
    const auto contents = inspect(arguments->location, arguments->store);
    fmt::print("{}", arguments->json ? as_json(contents) : as_table(contents));
  });
}

}  // namespace shoal::cli
