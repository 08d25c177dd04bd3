#include "array/api/number_format.hpp"

#include "core/ir/dtype_table.hpp"
#include "core/ir/host_values.hpp"
#include "core/ir/scalar_math.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace shoal {
namespace {

constexpr std::size_t max_decimals = 8;

struct Digits {
  std::string whole, fraction, exponent;  // the exponent has its sign
};

template <class T>
Digits digits_of(T value, std::chars_format notation, auto... decimals) {
  std::array<char, 512> buffer{};
  const std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value, notation, decimals...).ptr);
  const auto e = std::min(text.find('e'), text.size());
  const auto point = std::min(text.find('.'), e);
  return {text.substr(0, point), point < e ? text.substr(point + 1, e - point - 1) : "",
          text.substr(std::min(e + 1, text.size()))};
}

// The fewest digits that tell the value from its neighbours, but no more decimals than the limit.
template <class T>
Digits short_digits(T value, std::chars_format notation) {
  auto digits = digits_of(value, notation);
  if (digits.fraction.size() > max_decimals) digits = digits_of(value, notation, static_cast<int>(max_decimals));
  digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
  return digits;
}

template <class T>
std::string special(T value) {
  if (std::isnan(value)) return "nan";
  return value > 0 ? "inf" : "-inf";
}

// The sizes from which a dtype is shown in scientific notation.
struct Thresholds {
  double alone, in_array;
};

Thresholds thresholds_of(DType dtype) {
  if (is_half(dtype)) return {1e3, 1e3};
  return info(dtype).real == DType::float32 ? Thresholds{1e6, 1e6} : Thresholds{1e16, 1e8};
}

// The number with the fewest digits that rounds to this half float.
template <class Half>
  requires math::is_half_type<Half>
double shortest_for(Half value) {
  const double exact = math::widen(value);
  for (int decimals = 0; std::isfinite(exact); ++decimals) {
    const auto text = fmt::format("{:.{}e}", exact, decimals);
    double near = 0;
    std::from_chars(text.data(), text.data() + text.size(), near);
    if (math::narrow<Half>(near).bits == value.bits) return near;
  }
  return exact;
}
// to_chars finds the fewest digits of the others.
auto shortest_for(std::floating_point auto value) { return value; }

template <class T>
std::string format_alone(T value, Thresholds thresholds) {
  if (!std::isfinite(value)) return special(value);
  const double size = std::abs(value);
  const bool plain = value == 0 || (size >= 1e-4 && size < thresholds.alone);
  const auto [whole, fraction, exponent] =
      digits_of(value, plain ? std::chars_format::fixed : std::chars_format::scientific);
  if (plain) return whole + "." + (fraction.empty() ? "0" : fraction);
  return whole + (fraction.empty() ? "" : ".") + fraction + "e" + exponent;
}

// The limits, and the ratio of the extremes, are rounded to the dtype.
template <class T>
bool needs_exponents(const std::vector<T>& values, Thresholds thresholds) {
  const auto rounded = [](double number) { return math::convert<double>(math::convert<T>(number)); };
  double least = INFINITY;
  double most = 0;
  for (const auto value : values) {
    const auto size = std::abs(math::convert<double>(value));
    if (!std::isfinite(size) || size == 0) continue;
    least = std::min(least, size);
    most = std::max(most, size);
  }
  return most >= rounded(thresholds.in_array) || least < rounded(1e-4) || rounded(most / least) > 1000;
}

template <class T>
std::vector<std::string> format_reals(const std::vector<T>& values, Thresholds thresholds) {
  const bool scientific = needs_exponents(values, thresholds);
  const auto notation = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  std::size_t decimals = 0;
  std::size_t exponent_size = 0;
  for (const auto element : values) {
    const auto value = shortest_for(element);
    if (!std::isfinite(value)) continue;
    const auto digits = short_digits(value, notation);
    decimals = std::max(decimals, digits.fraction.size());
    exponent_size = std::max(exponent_size, digits.exponent.size());
  }
  std::vector<std::string> words;
  for (const auto element : values) {
    const auto value = shortest_for(element);
    if (!std::isfinite(value)) {
      words.push_back(special(value));
    } else if (scientific) {
      auto digits = digits_of(value, notation);
      if (digits.fraction.size() != decimals)
        digits = digits_of(math::convert<double>(element), notation, static_cast<int>(decimals));
      words.push_back(fmt::format("{}.{}e{}{:0>{}}", digits.whole, digits.fraction, digits.exponent[0],
                                  digits.exponent.substr(1), exponent_size - 1));
    } else {
      const auto digits = short_digits(value, notation);
      words.push_back(fmt::format("{}.{:<{}}", digits.whole, digits.fraction, decimals));
    }
  }
  return words;
}

std::vector<std::string> of_one_width(std::vector<std::string> words) {
  const auto width = std::ranges::max(words, {}, &std::string::size).size();
  for (auto& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

std::string with_sign(const std::string& word) { return word.starts_with('-') ? word : "+" + word; }

template <class T>
std::string format_complex_alone(math::Complex<T> value, Thresholds thresholds) {
  const auto part = [&](T number) {
    const auto word = format_alone(number, thresholds);
    return word.ends_with(".0") ? word.substr(0, word.size() - 2) : word;
  };
  if (value.re == 0 && !std::signbit(value.re)) return part(value.im) + "j";
  return fmt::format("({}{}j)", part(value.re), with_sign(part(value.im)));
}

// Each of the two parts has a notation and a width of its own.
template <class T>
std::vector<std::string> format_complex(const std::vector<math::Complex<T>>& values, Thresholds thresholds) {
  const auto format_parts = [&](T math::Complex<T>::* part) {
    std::vector<T> parts(values.size());
    std::ranges::transform(values, parts.begin(), part);
    return format_reals(parts, thresholds);
  };
  auto words = of_one_width(format_parts(&math::Complex<T>::re));
  auto imaginary = format_parts(&math::Complex<T>::im);
  for (auto& word : imaginary) word = with_sign(word.insert(word.find_last_not_of(' ') + 1, "j"));
  std::ranges::transform(words, of_one_width(imaginary), words.begin(), std::plus());
  return words;
}

template <class T>
std::vector<std::string> format_all(const std::vector<T>& values, bool alone, Thresholds thresholds) {
  if constexpr (math::is_complex_type<T>) {
    return alone ? std::vector{format_complex_alone(values[0], thresholds)} : format_complex(values, thresholds);
  } else if constexpr (std::is_floating_point_v<T> || math::is_half_type<T>) {
    return alone ? std::vector{format_alone(shortest_for(values[0]), thresholds)} : format_reals(values, thresholds);
  } else {
    std::vector<std::string> words(values.size());
    std::ranges::transform(values, words.begin(), [=](T value) -> std::string {
      if (std::is_same_v<T, bool>) return value != 0 ? &" True"[alone ? 1 : 0] : "False";
      return std::to_string(value);
    });
    return words;
  }
}

}  // namespace

std::vector<std::string> format_elements(const HostArray& array, std::span<const std::int64_t> offsets) {
  return of_one_width(visit_dtype(array.dtype(), [&]<class T>(T) {
    const auto* all = reinterpret_cast<const T*>(detail::HostAccess::values(array).memory.get());
    std::vector<T> values;
    for (const auto offset : offsets) values.push_back(all[offset]);
    return format_all(values, array.shape().empty(), thresholds_of(array.dtype()));
  }));
}

}  // namespace shoal
