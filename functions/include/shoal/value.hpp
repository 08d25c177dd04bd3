/// How arguments and results travel. These types can: numbers, enums, `std::string`, `Shape`, `HostArray`,
/// `DeviceArray`, and any `std::vector`, `std::array`, map, `std::optional`, `std::pair` or `std::tuple` of types that
/// can. So can a struct that has a default constructor, and lists its fields in a function beside it:
///
///     struct Point { double x, y; };
///     inline auto shoal_fields(Point& p) { return std::tie(p.x, p.y); }
#pragma once

#include <shoal/device_array.hpp>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace shoal::detail {

struct ValuePiece;

// Takes encoded bytes from the front. Throws rather than read past their end.
class ValueReader {
 public:
  explicit ValueReader(std::string_view bytes) : open_(bytes), left_bytes_(bytes.size()) {}
  // The bytes are those of the pieces, one after the other.
  ValueReader(const ValuePiece* pieces, std::size_t count);

  void read(void* to, std::size_t size_bytes);
  // How many items follow, each of at least `item_bytes`.
  std::size_t take_count(std::size_t item_bytes = 1);
  void expect_end();
  std::size_t left_bytes() const { return left_bytes_; }

  // Throws unless so many are left.
  void require(std::size_t size_bytes) const;
  // At least one of the bytes that are left.
  ValuePiece take_piece(std::size_t most_bytes);

 private:
  std::string_view open_;  // the rest of the current piece
  std::shared_ptr<const void> open_owner_;
  const ValuePiece* next_ = nullptr;
  std::size_t left_bytes_ = 0;
};

// Encoded bytes, with gaps for values that are on the cluster.
struct ValueWriter {
  struct Input {
    std::size_t offset;
    std::shared_ptr<const void> source;  // a future's ticket, or the expression of an array whose elements go here
    bool is_array;
  };

  // Throws if there are gaps.
  std::string finish() &&;

  std::string bytes{};
  std::vector<Input> inputs{};
};

void write_count(ValueWriter& out, std::size_t count);
void write_value(ValueWriter& out, const std::string& value);
void write_value(ValueWriter& out, const Shape& value);
void write_value(ValueWriter& out, const HostArray& value);
void write_value(ValueWriter& out, const DeviceArray& value);
void read_value(ValueReader& in, bool& value);
void read_value(ValueReader& in, std::string& value);
void read_value(ValueReader& in, Shape& value);
void read_value(ValueReader& in, HostArray& value);
void read_value(ValueReader& in, DeviceArray& value);

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... T>
inline constexpr bool is_instance<Template<T...>, Template> = true;
template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t size>
inline constexpr bool is_std_array<std::array<T, size>> = true;
template <class T>
inline constexpr bool ties_fields = false;
template <class... T>
inline constexpr bool ties_fields<std::tuple<T&...>> = true;

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept PlainVector =
    is_instance<T, std::vector> && Plain<typename T::value_type> && !std::is_same_v<typename T::value_type, bool>;
template <class T>
concept MapLike = requires { typename T::mapped_type; };
template <class T>
concept TupleLike = is_instance<T, std::tuple> || is_instance<T, std::pair>;

// A base's shoal_fields would leave out a derived struct's own fields. This overload loses only to an exact one.
namespace exact {
struct NoFields {};
template <class T>
NoFields shoal_fields(T&);
template <class T>
concept HasOwnFields = !std::is_same_v<decltype(shoal_fields(std::declval<T&>())), NoFields>;
}  // namespace exact
template <class T>
concept HasFields = std::is_default_constructible_v<T> && exact::HasOwnFields<T>;

template <class T>
constexpr void refuse_type() {
  static_assert(sizeof(T*) == 0,
                "shoal cannot send this type: use numbers, std::string, HostArray, or vectors, maps, optionals and "
                "tuples of them; a struct needs a default constructor and, beside it, "
                "auto shoal_fields(MyStruct& s) { return std::tie(s.a, s.b); }");
}

// Every value takes at least one byte, which bounds the counts that a reader believes.
template <class T>
void write_value(ValueWriter& out, const T& value) {
  if constexpr (Plain<T>) {
    out.bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
  } else if constexpr (HasFields<T>) {
    detail::write_value(out, shoal_fields(const_cast<T&>(value)));
  } else if constexpr (PlainVector<T>) {
    write_count(out, value.size());
    out.bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(typename T::value_type));
  } else if constexpr (is_instance<T, std::vector> || is_std_array<T> || MapLike<T>) {
    write_count(out, value.size());
    for (const typename T::value_type& item : value) detail::write_value(out, item);
  } else if constexpr (is_instance<T, std::optional>) {
    detail::write_value(out, value.has_value());
    if (value) detail::write_value(out, *value);
  } else if constexpr (TupleLike<T>) {
    if constexpr (std::tuple_size_v<T> == 0) out.bytes.push_back(0);
    std::apply([&](const auto&... items) { (detail::write_value(out, items), ...); }, value);
  } else if constexpr (requires { write_input(out, value); }) {
    write_input(out, value);  // a Future, which <shoal/future.hpp> adds
  } else {
    refuse_type<T>();
  }
}

template <class T>
void read_value(ValueReader& in, T& value) {
  if constexpr (Plain<T>) {
    in.read(&value, sizeof(T));
  } else if constexpr (HasFields<T>) {
    auto fields = shoal_fields(value);
    static_assert(ties_fields<decltype(fields)>, "shoal_fields must return the fields by std::tie");
    detail::read_value(in, fields);
  } else if constexpr (PlainVector<T>) {
    constexpr auto item_bytes = sizeof(typename T::value_type);
    value.resize(in.take_count(item_bytes));
    in.read(value.data(), value.size() * item_bytes);
  } else if constexpr (is_std_array<T>) {
    in.take_count();
    for (auto& item : value) detail::read_value(in, item);
  } else if constexpr (is_instance<T, std::vector>) {
    value.clear();
    for (auto count = in.take_count(); count > 0; --count) {
      typename T::value_type item{};
      detail::read_value(in, item);
      value.push_back(std::move(item));
    }
  } else if constexpr (MapLike<T>) {
    value.clear();
    for (auto count = in.take_count(); count > 0; --count) {
      std::pair<typename T::key_type, typename T::mapped_type> item{};
      detail::read_value(in, item);
      value.insert(value.end(), std::move(item));
    }
  } else if constexpr (is_instance<T, std::optional>) {
    bool present = false;
    detail::read_value(in, present);
    value.reset();
    if (present) detail::read_value(in, value.emplace());
  } else if constexpr (TupleLike<T>) {
    if constexpr (std::tuple_size_v<T> == 0) in.read(std::array<char, 1>().data(), 1);
    std::apply([&](auto&... items) { (detail::read_value(in, items), ...); }, value);
  } else if constexpr (requires { read_input(in, value); }) {
    read_input(in, value);
  } else {
    refuse_type<T>();
  }
}

template <class T>
std::string encode_value(const T& value) {
  ValueWriter out;
  detail::write_value(out, value);
  return std::move(out).finish();
}

// Throws unless the bytes are exactly one T. A void has none.
template <class T>
T decode_value(std::string_view bytes) {
  ValueReader in(bytes);
  if constexpr (std::is_void_v<T>) {
    in.expect_end();
  } else {
    T value{};
    detail::read_value(in, value);
    in.expect_end();
    return value;
  }
}

// Whether an A may be given for a parameter P: as in a C++ call, but no fraction is cut off, and only a bool is a bool.
// An optional, pair or tuple would convert its members unchecked, so it must have the very type.
template <class P, class A, class To = std::remove_cvref_t<P>, class From = std::remove_cvref_t<A>>
inline constexpr bool accepts = std::is_convertible_v<const From&, To> && !std::is_null_pointer_v<From> &&
                                !(std::is_integral_v<To> && std::is_floating_point_v<From>) &&
                                (!std::is_same_v<To, bool> || std::is_class_v<From> || std::is_same_v<From, bool>) &&
                                (std::is_same_v<To, From> || !(TupleLike<From> || is_instance<From, std::optional>));

[[noreturn]] void argument_does_not_fit(Scalar value, DType parameter);

// The argument, encoded as the parameter's type. Throws for an integer that the parameter cannot hold.
template <class P, class A>
std::string encode_argument(const A& argument) {
  using To = std::remove_cvref_t<P>;
  static_assert(accepts<P, A>, "an argument does not have the type of the function's parameter");
  if constexpr (std::is_same_v<To, A>) {
    return detail::encode_value(argument);
  } else if constexpr (is_instance<To, std::optional> && std::is_arithmetic_v<A>) {
    return detail::encode_value(true) + encode_argument<typename To::value_type>(argument);
  } else if constexpr (accepts<P, A>) {
    if constexpr (std::is_integral_v<To> && std::is_integral_v<A>) {
      if (!std::cmp_equal(+static_cast<To>(argument), +argument)) argument_does_not_fit(argument, dtype_of<To>);
    }
    return detail::encode_value(static_cast<To>(argument));
  } else {
    return {};
  }
}

}  // namespace shoal::detail
