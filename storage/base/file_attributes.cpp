#include "storage/base/file_attributes.hpp"

#include "storage/base/source.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace shoal {
namespace {

using Json = nlohmann::json;

Json as_json(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  return number;
}

Json as_json(const auto& value) { return value; }

Json values_of(const FileAttribute& attribute) {
  auto list = Json::array();
  const auto append = [&](const auto& values) {
    for (const auto& value : values) list.push_back(as_json(value));
  };
  std::visit(append, attribute.values);
  if (attribute.dtype == DType::boolean) {
    for (auto& value : list) value = value != 0;
  }
  return list.size() == 1 ? list[0] : list;
}

}  // namespace

std::string format_attributes(const std::vector<FileAttribute>& attributes) {
  auto object = Json::object();
  for (const auto& attribute : attributes) object[attribute.name] = values_of(attribute);
  // Files hold text in any encoding.
  return object.dump(-1, ' ', true, Json::error_handler_t::replace);
}

void set_packing(StoredSource& source, std::vector<FileAttribute> attributes) {
  std::erase_if(attributes, [](const auto& each) { return std::ranges::count(packing_attributes, each.name) == 0; });
  source.attributes = format_attributes(attributes);
  for (const auto& attribute : attributes) {
    if (attribute.dtype == DType::float32) source.float32_attributes.push_back(attribute.name);
  }
}

}  // namespace shoal
