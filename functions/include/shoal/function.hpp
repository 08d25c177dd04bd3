/// All that a library of the user's functions needs. It has no Asio, and compiles under nvcc.
#pragma once

#include <shoal/block.hpp>
#include <shoal/cluster_info.hpp>
#include <shoal/this_task.hpp>
#include <shoal/value_type.hpp>

#include <typeinfo>
#include <variant>

/// Lets workers run a function. Write it after the function, on a line of its own and outside any class or function, in
/// a source file of a shared library:
///
///     int square(int x) { return x * x; }
///     SHOAL_FUNCTION(square);
///
/// The function may run more than once, so it should be deterministic. <shoal/value.hpp> lists the types that it can
/// take and return. One for `map_blocks` takes a `BlockContext&` first, and returns nothing.
#define SHOAL_FUNCTION(...) SHOAL_DETAIL_FUNCTION(__LINE__, #__VA_ARGS__, __VA_ARGS__)
#define SHOAL_DETAIL_FUNCTION(number, ...) SHOAL_DETAIL_REGISTRATION(number, __VA_ARGS__)
#define SHOAL_DETAIL_REGISTRATION(number, ...) \
  static const ::shoal::detail::Registration shoal_function_##number(__VA_ARGS__, SHOAL_DETAIL_CUDA_RUNTIME)

// A library that links the CUDA runtime statically has a last error of its own, which only its own code can ask for.
#ifdef __CUDACC__
#define SHOAL_DETAIL_CUDA_RUNTIME                                                \
  {reinterpret_cast<int (*)()>(reinterpret_cast<void (*)()>(&cudaGetLastError)), \
   reinterpret_cast<const char* (*)(int)>(reinterpret_cast<void (*)()>(&cudaGetErrorString))}
#else
// Null in a library without CUDA.
[[gnu::weakref("cudaGetLastError"), maybe_unused]] static int shoal_cuda_last_error();
[[gnu::weakref("cudaGetErrorString"), maybe_unused]] static const char* shoal_cuda_error_text(int);
#define SHOAL_DETAIL_CUDA_RUNTIME {&shoal_cuda_last_error, &shoal_cuda_error_text}
#endif

namespace shoal {

/// The worker that is running the caller, as it was when it joined. Throws in any other process.
const WorkerInfo& this_worker();

namespace detail {

// A function pointer without its type.
using FunctionAddress = void (*)();

template <class R, class... P>
FunctionAddress address_of(R (*function)(P...)) {
  return reinterpret_cast<FunctionAddress>(function);
}

struct CudaRuntime {
  int (*last_error)();
  const char* (*error_text)(int);
};

// A function's result: encoded, unless it is one array, whose elements then need no copy.
using Returned = std::variant<std::string, HostArray, DeviceArray>;

struct Callable {
  FunctionAddress address;
  // Only a block function has a context.
  Returned (*invoke)(FunctionAddress, BlockContext*, ValueReader& arguments);
  bool takes_block;
  CudaRuntime cuda;
  std::string (*spell_types)();
};

template <class... P, class Call>
Returned decode_and_call(const Call& call, ValueReader& in) {
  static_assert(((!std::is_lvalue_reference_v<P> || std::is_const_v<std::remove_reference_t<P>>) && ...),
                "a function gets copies of its arguments: take them by value or by const reference");
  std::tuple<std::remove_cvref_t<P>...> arguments{};
  if constexpr (sizeof...(P) > 0) detail::read_value(in, arguments);
  in.expect_end();
  using Result = std::remove_cvref_t<std::invoke_result_t<Call, std::remove_cvref_t<P>...>>;
  if constexpr (std::is_void_v<Result>) {
    std::apply(call, std::move(arguments));
    return {};
  } else if constexpr (std::is_same_v<Result, HostArray> || std::is_same_v<Result, DeviceArray>) {
    return std::apply(call, std::move(arguments));
  } else {
    return detail::encode_value(std::apply(call, std::move(arguments)));
  }
}

template <class R, class... P>
Returned invoke_task(FunctionAddress address, BlockContext* /*context*/, ValueReader& arguments) {
  return decode_and_call<P...>(reinterpret_cast<R (*)(P...)>(address), arguments);
}

template <class... P>
Returned invoke_block(FunctionAddress address, BlockContext* context, ValueReader& arguments) {
  const auto call = [=](std::remove_cvref_t<P>&&... values) {
    reinterpret_cast<void (*)(BlockContext&, P...)>(address)(*context, std::move(values)...);
  };
  return decode_and_call<P...>(call, arguments);
}

// Makes a function known for as long as its library is loaded.
class Registration {
 public:
  template <class R, class... P>
  Registration(const char* name, R (*function)(P...), CudaRuntime cuda) {
    add(name, typeid(function), {address_of(function), &invoke_task<R, P...>, false, cuda, &spelling_of_all<R, P...>});
  }
  template <class R, class... P>
  Registration(const char* name, R (*function)(BlockContext&, P...), CudaRuntime cuda) {
    static_assert(std::is_void_v<R>, "a function of map_blocks returns void, and writes to context.output()");
    add(name, typeid(function), {address_of(function), &invoke_block<P...>, true, cuda, &spelling_of_all<R, P...>});
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration();

 private:
  void add(const char* name, const std::type_info& type, const Callable& callable) const;
};

}  // namespace detail
}  // namespace shoal
