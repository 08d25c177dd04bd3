// Columns, and what needs no client.
#include "python/native/frames.hpp"

#include "array/frame/column_parts.hpp"

#include <shoal/elementwise.hpp>
#include <shoal/manipulation.hpp>

#include <nanobind/ndarray.h>

namespace shoal::python {

template <>
Column from(nb::handle object) {
  return nb::cast<Column>(object);
}

template <>
ColumnType from(nb::handle object) {
  return {.kind = from<ColumnKind>(object[0]),
          .dtype = from<DType>(object[1]),
          .unit = from<TimeUnit>(object[2]),
          .timezone = from<std::string>(object[3]),
          .missing = from<MissingAs>(object[4]),
          .categorical = from<bool>(object[5])};
}

template <>
Literal from(nb::handle object) {
  if (PyUnicode_Check(object.ptr())) return from<std::string>(object);
  if (PyTuple_Check(object.ptr())) return Timestamp{from<std::int64_t>(object[0]), from<TimeUnit>(object[1])};
  return from<Scalar>(object);
}

template <>
ColumnOperand from(nb::handle object) {
  if (nb::isinstance<Column>(object)) return from<Column>(object);
  return from<Literal>(object);
}

template <>
ColumnNames from(nb::handle object) {
  return from<std::vector<std::string>>(object);
}

template <>
DataFrame from(nb::handle object) {
  NamedColumns columns;
  for (const auto& [name, column] : nb::cast<nb::dict>(object))
    columns.emplace_back(from<std::string>(name), from<Column>(column));
  return DataFrame::from_columns(columns);
}

nb::object columns_by_name(const DataFrame& frame) {
  nb::dict columns;
  for (auto& [name, column] : columns_of(frame)) columns[to_python(name)] = nb::cast(std::move(column));
  return columns;
}

namespace {

using Arrays = std::vector<Array>;

nb::object type_of(const Column& column) {
  const auto type = column.type();
  return nb::make_tuple(static_cast<int>(type.kind), to_python(type.dtype), static_cast<int>(type.unit),
                        to_python(type.timezone), static_cast<int>(type.missing), type.categorical);
}

// Unlike to_python, this never persists a long chain. Each column would repeat the work that all of them share.
nb::object as_it_is(const Array& array) { return to_python(Handle(expression_of(array))); }

// The values, and then whether each is valid, if the column has that array.
std::vector<nb::object> arrays_in(const Column& column) {
  const auto& parts = supported_parts_of(column);
  std::vector arrays{as_it_is(parts.values)};
  if (parts.is_valid) arrays.push_back(as_it_is(*parts.is_valid));
  return arrays;
}

// It has the other parts of `like`, such as the dictionary.
nb::object column_from(const ColumnType& type, const Arrays& arrays, const std::optional<Column>& like) {
  auto parts = like ? parts_of(*like) : ColumnParts();
  parts.type = type;
  parts.values = arrays.at(0);
  parts.is_valid = arrays.size() > 1 ? std::optional(arrays[1]) : std::nullopt;
  return nb::cast(column_of(std::move(parts)));
}

// The texts are sorted and distinct. Unlike Column::from_codes, this trusts the codes, and spares a pass over them.
nb::object column_from_codes(const Array& codes, const std::vector<std::string>& texts) {
  LazyDictionary dictionary(Dictionary::of({texts.begin(), texts.end()}));
  return nb::cast(column_of({{.kind = ColumnKind::string}, codes, {}, std::move(dictionary)}));
}

const Dictionary& dictionary_of(const Column& column) {
  const auto& dictionary = parts_of(column).dictionary;
  return dictionary.is_ready() ? dictionary.get() : *waiting([&] { return &dictionary.get(); });
}

nb::object texts_of(const Column& column, nb::handle given) {
  const auto codes = nb::cast<nb::ndarray<const std::int32_t, nb::ndim<1>, nb::c_contig>>(given);
  const auto& dictionary = dictionary_of(column);
  nb::list texts;
  for (const auto code : std::span(codes.data(), codes.size())) {
    if (code < 0 || code >= dictionary.size()) throw nb::index_error("a code is not in the dictionary");
    const auto text = dictionary[code];
    texts.append(nb::str(text.data(), text.size()));
  }
  return texts;
}

// At least one operand is a column, through which the operator is found.
template <class Operator>
nb::object operated(const ColumnOperand& a, const ColumnOperand& b) {
  const auto* left = std::get_if<Column>(&a.value());
  return nb::cast(left != nullptr ? Operator()(*left, b) : Operator()(a, std::get<Column>(b.value())));
}

void add_operations(nb::module_& module) {
  using Other = const ColumnOperand&;
  define(module, "column_add", operated<std::plus<>>);
  define(module, "column_sub", operated<std::minus<>>);
  define(module, "column_mul", operated<std::multiplies<>>);
  define(module, "column_truediv", operated<std::divides<>>);
  define(module, "column_mod", operated<std::modulus<>>);
  define(module, "column_and", operated<std::bit_and<>>);
  define(module, "column_or", operated<std::bit_or<>>);
  define(module, "column_xor", operated<std::bit_xor<>>);
  define(module, "column_floordiv", +[](Other a, Other b) { return nb::cast(Column::apply(floor_divide, a, b)); });
  define(module, "column_pow", +[](Other a, Other b) { return nb::cast(Column::apply(pow, a, b)); });
  define(
      module, "column_compare", +[](Comparison how, Other a, Other b) { return nb::cast(Column::compare(how, a, b)); });
  define(module, "column_fillna", +[](const Column& a, Other value) { return nb::cast(a.fillna(value)); });
  define(
      module, "column_spread", +[](const Column& a, std::int64_t size) {
        return nb::cast(with_rows(a, [&](const Array& row) { return broadcast_to(row, {size}); }));
      });
  define(
      module, "column_in_partitions", +[](const Column& a, const Chunks& chunks) {
        return nb::cast(with_rows(a, [&](const Array& rows) { return rows.rechunk(chunks); }));
      });
  define(module, "column_astype", +[](const Column& a, DType dtype) { return nb::cast(a.astype(dtype)); });
  define(module, "column_neg", +[](const Column& a) { return nb::cast(-a); });
  define(module, "column_invert", +[](const Column& a) { return nb::cast(~a); });
  define(module, "column_abs", +[](const Column& a) { return nb::cast(a.abs()); });
  define(
      module, "column_where", +[](const Column& a, const Column& condition, nb::handle other) {
        return nb::cast(other.is_none() ? a.where(condition) : a.where(condition, from<ColumnOperand>(other)));
      });
  define(
      module, "column_isin",
      +[](const Column& a, const std::vector<Literal>& candidates) { return nb::cast(a.isin(candidates)); });
  define(module, "column_isna", +[](const Column& a) { return as_it_is(a.isna()); });
  define(module, "column_as_array", +[](const DataFrame& frame) { return as_it_is(frame[frame.columns().at(0)]); });
  define(
      module, "concat_columns", +[](const std::vector<Column>& columns, const std::string& subject) {
        return nb::cast(concat_columns(columns, subject));
      });
}

void add_lazy_frames(nb::module_& module) {
  using Frame = const DataFrame&;
  define(module, "frame_head", +[](Frame frame, std::int64_t rows) { return columns_by_name(frame.head(rows)); });
  define(module, "frame_tail", +[](Frame frame, std::int64_t rows) { return columns_by_name(frame.tail(rows)); });
  define(module, "frame_aggregate", +[](Frame frame, Aggregate how) { return columns_by_name(frame.aggregate(how)); });
  define(module, "frame_describe", +[](Frame frame) { return columns_by_name(frame.describe()); });
  define(module, "frame_concat", +[](const std::vector<DataFrame>& frames) { return columns_by_name(concat(frames)); });
  define(
      module, "frame_repartition",
      +[](Frame frame, std::int64_t count) { return columns_by_name(frame.repartition(count)); });
}

}  // namespace

void add_frame_columns(nb::module_& module) {
  nb::class_<Column>(module, "Column")
      .def_prop_ro("type", type_of)
      .def_prop_ro("size", &Column::size)
      .def_prop_ro("may_be_missing", may_be_missing)
      .def_prop_ro("partitions", [](const Column& self) { return to_python(parts_of(self).values.chunks()[0]); });
  define(module, "column_arrays", arrays_in);
  define(module, "column_from", column_from);
  define(module, "column_from_codes", column_from_codes);
  define(
      module, "unsupported_column", +[](const Column& like, const std::string& message) {
        return nb::cast(unsupported_column(partitions_of(like), message));
      });
  define(module, "dictionary_size", +[](const Column& column) { return dictionary_of(column).size(); });
  define(module, "dictionary_texts", texts_of);
  add_operations(module);
  add_lazy_frames(module);
}

}  // namespace shoal::python
