#include "call.hpp"
#include "element_type.hpp"

#include <shoal/creation.hpp>
#include <shoal/random.hpp>

#include <cstring>

namespace shoal::differential {
namespace {

Array given(const Call& call) {
  Array result;
  with_element_type(call["stored"].dtype(), [&]<class T>(T) {
    const auto size = call.bytes.size() / sizeof(T);
    const auto values = std::make_unique<T[]>(size);  // NOLINT(*-avoid-c-arrays): a vector of bool has no span
    if (size > 0) std::memcpy(static_cast<void*>(values.get()), call.bytes.data(), call.bytes.size());
    result = from_array(std::span(values.get(), size), call.shape(), call.array_options());
  });
  return result;
}

RandomState seeded(const Call& call) { return RandomState(call["seed"].integer()); }

ChoiceOptions choice_options(const Call& call) {
  return {.replace = call["replace"].flag(), .p = call["p"].maybe(&Argument::array), .chunks = call.chunks()};
}

}  // namespace

Functions creation_functions() {
  return {
      ROW(from_array, given(call)),
      FUNCTION(zeros, call.shape(), call.array_options()),
      FUNCTION(ones, call.shape(), call.array_options()),
      FUNCTION(empty, call.shape(), call.array_options()),
      FUNCTION(full, call.shape(), call.at(0).scalar(), call.array_options()),
      FUNCTION(arange, call.at(0).scalar(), call.at(1).scalar(), call.at(2).scalar(), call.array_options()),
      FUNCTION(zeros_like, call.array(), {.dtype = call.dtype()}),
      FUNCTION(ones_like, call.array(), {.dtype = call.dtype()}),
      FUNCTION(empty_like, call.array(), {.dtype = call.dtype()}),
      FUNCTION(full_like, call.array(), call.at(1).scalar(), {.dtype = call.dtype()}),
      FUNCTION(linspace, call.at(0).real(), call.at(1).real(), call["count"].integer(),
               {.endpoint = call["endpoint"].flag(), .chunks = call.chunks(), .dtype = call.dtype()}),
      FUNCTION(eye, call["rows"].integer(), call["columns"].integer(),
               {.k = call["k"].integer(), .chunks = call.chunks(), .dtype = call.dtype()}),
      FUNCTION(tril, call.array(), call["k"].integer()),
      FUNCTION(triu, call.array(), call["k"].integer()),
      FUNCTION(diag, call.array(), call["k"].integer()),
      FUNCTION(meshgrid, call.arrays(), {.indexing = call["indexing"].one_of<MeshOptions::Indexing>({"xy", "ij"})}),
      ROW(normal, seeded(call).normal(call["mean"].real(), call["stddev"].real(), call.shape(), call.array_options())),
      ROW(uniform, seeded(call).uniform(call["low"].real(), call["high"].real(), call.shape(), call.array_options())),
      ROW(exponential, seeded(call).exponential(call["scale"].real(), call.shape(), call.array_options())),
      ROW(choice, seeded(call).choice(call["count"].integer(), call.shape(), choice_options(call))),
      ROW(choice_of_rows, seeded(call).choice(call.array(), call.shape(), choice_options(call))),
      ROW(permutation, seeded(call).permutation(call["count"].integer(), call.array_options())),
      ROW(permutation_of_rows, seeded(call).permutation(call.array())),
  };
}

}  // namespace shoal::differential
