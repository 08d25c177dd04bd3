#include "call.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <complex>

namespace shoal::differential {

Argument Argument::operator[](std::string_view key) const {
  static const nlohmann::json null;
  return {json_->contains(key) ? json_->at(key) : null, *earlier_};
}

bool Argument::is_null() const { return json_->is_null(); }
bool Argument::is_list() const { return json_->is_array(); }
bool Argument::flag() const { return *json_ == true; }
std::string Argument::text() const { return json_->get<std::string>(); }

std::vector<Argument> Argument::items() const {
  std::vector<Argument> all;
  for (const auto& item : *json_) all.emplace_back(item, *earlier_);
  return all;
}

// A float travels as text, since JSON has no NaN or infinity.
Scalar Argument::scalar() const {
  if (json_->is_boolean()) return flag();
  if (json_->is_string()) return std::strtod(text().c_str(), nullptr);
  if (json_->contains("imag")) return std::complex((*this)["real"].real(), (*this)["imag"].real());
  return json_->is_number_unsigned() ? Scalar(json_->get<std::uint64_t>()) : Scalar(json_->get<std::int64_t>());
}

Array Argument::array() const { return earlier_->at(json_->at("array")); }
Operand Argument::operand() const { return json_->contains("array") ? Operand(array()) : scalar(); }

Index Argument::index() const {
  if (json_->is_number()) return integer();
  if (json_->is_object()) return array();
  if (!is_list()) return is_null() ? Index(newaxis) : Index(ellipsis);
  const auto parts = items();
  return Slice{parts[0].maybe(&Argument::integer), parts[1].maybe(&Argument::integer), parts[2].integer()};
}

DType Argument::dtype() const {
  auto dtype = DType::boolean;
  while (to_string(dtype) != text()) dtype = static_cast<DType>(static_cast<int>(dtype) + 1);
  return dtype;
}

Axes Argument::axes() const {
  if (is_list()) return each(&Argument::small);
  return is_null() ? Axes() : Axes(small());
}

Chunks Argument::chunks() const {
  if (is_null()) return {};
  if (!is_list()) return integer();
  if (json_->empty() || json_->front().is_number()) return shape();
  return each(&Argument::shape);
}

std::size_t Argument::place_among(std::initializer_list<std::string_view> names) const {
  const auto* found = std::ranges::find(names, text());
  if (found == names.end()) throw std::invalid_argument("an option cannot be " + text());
  return found - names.begin();
}

}  // namespace shoal::differential
