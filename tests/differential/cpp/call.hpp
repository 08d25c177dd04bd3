// A call that differential.py asks for, and the tables that say what each name means in C++.
#pragma once

#include <shoal/array.hpp>

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <string>

namespace shoal {
class Client;
}

namespace shoal::differential {

using Ints = std::vector<std::int64_t>;
using Arrays = std::vector<Array>;

// An operand or an option of a call. It may name the earlier arrays of its case. An option that is left out is null.
class Argument {
 public:
  Argument(const nlohmann::json& json, const Arrays& earlier) : json_(&json), earlier_(&earlier) {}

  Argument operator[](std::string_view key) const;
  bool is_null() const;
  bool is_list() const;
  std::vector<Argument> items() const;

  bool flag() const;
  std::string text() const;
  std::int64_t integer() const { return scalar().as<std::int64_t>(); }
  int small() const { return scalar().as<int>(); }
  double real() const { return scalar().as<double>(); }
  Scalar scalar() const;
  Array array() const;
  Operand operand() const;
  Index index() const;
  DType dtype() const;
  Axes axes() const;
  Chunks chunks() const;
  Shape shape() const { return each(&Argument::integer); }

  // `names` are in the order of the enumerators.
  template <class Enum>
  Enum one_of(std::initializer_list<std::string_view> names) const {
    return static_cast<Enum>(place_among(names));
  }

  template <class T>
  std::optional<T> maybe(T (Argument::*read)() const) const {
    return is_null() ? std::optional<T>() : (this->*read)();
  }

  template <class T>
  std::vector<T> each(T (Argument::*read)() const) const {
    std::vector<T> all;
    for (const auto& item : items()) all.push_back((item.*read)());
    return all;
  }

 private:
  std::size_t place_among(std::initializer_list<std::string_view> names) const;

  const nlohmann::json* json_;
  const Arrays* earlier_;
};

struct Call {
  Argument operator[](std::string_view option) const { return request[option]; }
  Argument at(std::size_t place) const { return request["operands"].items().at(place); }
  Array array(std::size_t place = 0) const { return at(place).array(); }
  Arrays arrays() const { return request["operands"].each(&Argument::array); }

  // The options that many functions have.
  int axis() const { return request["axis"].small(); }
  std::optional<int> maybe_axis() const { return request["axis"].maybe(&Argument::small); }
  Axes axes() const { return request["axis"].axes(); }
  bool keepdims() const { return request["keepdims"].flag(); }
  Shape shape() const { return request["shape"].shape(); }
  Chunks chunks() const { return request["chunks"].chunks(); }
  std::optional<DType> dtype() const { return request["dtype"].maybe(&Argument::dtype); }
  ArrayOptions array_options() const { return {.chunks = chunks(), .dtype = dtype()}; }

  Argument request;
  std::string_view bytes;
  const Client& client;
};

struct Results {
  Results(Array one) : arrays{std::move(one)} {}
  Results(Arrays several) : arrays(std::move(several)) {}

  Arrays arrays;
};

using Functions = std::map<std::string, Results (*)(const Call&)>;

// A row of such a table. Its expression reads `call`.
#define ROW(name, ...) {#name, [](const Call& call) -> Results { return __VA_ARGS__; }}
// A row for the function of that name, with these arguments.
#define FUNCTION(name, ...) ROW(name, name(__VA_ARGS__))

Functions client_functions();
Functions creation_functions();
Functions elementwise_functions();
Functions fft_functions();
Functions linalg_functions();
Functions manipulation_functions();
Functions order_functions();
Functions reduction_functions();

}  // namespace shoal::differential
