// Functions on the workers, by their addresses and with arguments that the package has encoded.
#include "functions/registry.hpp"
#include "python/native/conversions.hpp"
#include "python/native/keeping.hpp"
#include "python/native/waiting.hpp"
#include "python/plugin/python_functions.hpp"

#include <shoal/map_blocks.hpp>

namespace shoal::python {
namespace {

using AnyFuture = Future<Encoded>;

struct Function {
  detail::FunctionAddress address;
  std::string types{};  // as value_type.hpp spells them
  bool takes_block = false;
};

// The encoded arguments of one call. Futures and arrays stand for their own encoded values.
struct Arguments {
  using Piece = std::variant<std::string, AnyFuture, Array>;
  std::vector<Piece> pieces;

  friend void write_input(detail::ValueWriter& out, const Arguments& arguments) {
    for (const auto& piece : arguments.pieces) {
      if (const auto* bytes = std::get_if<std::string>(&piece)) out.bytes += *bytes;
      if (const auto* future = std::get_if<AnyFuture>(&piece)) detail::write_input(out, *future);
      if (const auto* array = std::get_if<Array>(&piece)) detail::write_array_input(out, *array);
    }
  }
};

Arguments arguments_in(const Keeper& keeper, nb::handle pieces) {
  Arguments arguments;
  for (const auto piece : pieces) {
    if (PyBytes_Check(piece.ptr())) {
      arguments.pieces.emplace_back(from<std::string>(piece));
    } else if (handle_in(piece) != nullptr) {
      arguments.pieces.emplace_back(usable_on(keeper, {from<Array>(piece)})[0]);
    } else {
      arguments.pieces.emplace_back(nb::cast<AnyFuture>(piece));
    }
  }
  return arguments;
}

// It is never called through this type.
auto taking_arguments(const Function& function) {
  if (function.takes_block) fail(Errc::invalid_argument, "a function that takes a BlockContext is for map_blocks");
  return reinterpret_cast<Encoded (*)(const Arguments&)>(function.address);
}

nb::bytes bytes_of(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

nb::list values_in(const detail::Outcome& outcome) {
  nb::list values;
  for (const auto value : outcome.values) values.append(bytes_of(value));
  return values;
}

std::vector<AnyFuture> futures_in(nb::handle tickets) {
  std::vector<AnyFuture> futures;
  for (const auto ticket : tickets) futures.push_back(nb::cast<AnyFuture>(ticket));
  return futures;
}

// The waits that have ended, until one thread of the package takes them.
class Endings {
 public:
  struct Ending {
    std::uint64_t key;
    std::exception_ptr error;
    detail::Outcome outcome;
  };

  void add(Ending ending) {
    const std::scoped_lock lock(mutex_);
    ended_.push_back(std::move(ending));
    changed_.notify_one();
  }

  std::vector<Ending> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !ended_.empty(); });
    return std::exchange(ended_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Ending> ended_;
};

struct SharedEndings {
  std::shared_ptr<Endings> endings = std::make_shared<Endings>();
};

class Notice final : public detail::Completion<detail::Outcome> {
 public:
  Notice(std::shared_ptr<Endings> endings, std::uint64_t key, std::shared_ptr<detail::Watch> watch)
      : endings_(std::move(endings)), key_(key), watch_(std::move(watch)) {}

  // Ends the wait, which then no longer holds the task.
  void cancel() const {
    if (cancel_) cancel_();
  }

  void on_cancel(std::function<void()> cancel) override { cancel_ = std::move(cancel); }
  void complete(std::exception_ptr error, detail::Outcome outcome) override {
    endings_->add({key_, std::move(error), std::move(outcome)});
    watch_ = nullptr;
  }

 private:
  std::shared_ptr<Endings> endings_;
  std::uint64_t key_;
  std::shared_ptr<detail::Watch> watch_;
  std::function<void()> cancel_;
};

struct SharedNotice {
  std::shared_ptr<Notice> notice;
};

void add_endings(nb::module_& module) {
  nb::class_<SharedNotice>(module, "Notice").def("cancel", [](const SharedNotice& self) { self.notice->cancel(); });
  nb::class_<SharedEndings>(module, "Endings")
      .def(nb::init<>())
      .def("listen",
           [](const SharedEndings& self, const AnyFuture& future, std::uint64_t key, bool fetches) {
             const auto watch = detail::watch(detail::FutureAccess::ticket(future),
                                              fetches ? detail::Goal::values : detail::Goal::successes);
             const auto notice = std::make_shared<Notice>(self.endings, key, watch);
             detail::begin_await(notice, watch);
             return SharedNotice{notice};
           })
      .def("take", [](const SharedEndings& self) {
        nb::list all;
        for (const auto& [key, error, outcome] : waiting([endings = self.endings] { return endings->take(); }))
          all.append(nb::make_tuple(key, error ? exception_for(error) : nb::none(), values_in(outcome)));
        return all;
      });
}

Function function_named(const std::string& name) {
  const auto found = functions_named(name);
  const auto callable = found.empty() ? std::nullopt : find_function(found.back());
  if (!callable)
    fail(Errc::invalid_argument, "no C++ function {:?} is known; give its library to Client.load_plugin", name);
  if (found.size() > 1) fail(Errc::invalid_argument, "{} C++ functions are named {:?}", found.size(), name);
  return {callable->address, callable->spell_types(), callable->takes_block};
}

std::vector<Array> map_blocks_of(nb::handle function, const std::vector<std::string>& arguments,
                                 const std::vector<Array>& inputs, const std::vector<std::int64_t>& depth,
                                 const std::vector<Boundary>& boundaries, const std::vector<DType>& dtypes,
                                 const std::vector<std::vector<Shape>>& chunks) {
  const auto& own = nb::cast<const Function&>(function);
  if (!own.takes_block) fail(Errc::invalid_argument, "map_blocks needs a function that takes a BlockContext");
  BlockOptions options{.depth = depth, .boundary = boundaries};
  for (std::size_t i = 0; i < dtypes.size(); ++i)
    options.outputs.push_back({.dtype = dtypes[i], .chunks = chunks.at(i)});
  return detail::map_blocks_n({own.address, arguments}, inputs, options);
}

void add_calls(nb::module_& module) {
  module.def("submit", [](const Keeper& keeper, const Function& function, nb::handle calls, nb::handle workers,
                          int priority, int retries) {
    std::vector<Arguments> all;
    for (const auto pieces : calls) all.push_back(arguments_in(keeper, pieces));
    const TaskOptions options{
        .workers = from<std::vector<std::string>>(workers), .priority = priority, .retries = retries};
    nb::list tickets;
    for (auto& future : waiting([&] { return keeper.client.map(options, taking_arguments(function), all); }))
      tickets.append(std::move(future));
    return tickets;
  });
  module.def("gather", [](const Keeper& keeper, nb::handle tickets) {
    nb::list values;
    for (const auto& value : waiting([&, futures = futures_in(tickets)] { return keeper.client.gather(futures); }))
      values.append(bytes_of(value.bytes));
    return values;
  });
  module.def("run", [](const Keeper& keeper, const Function& function, nb::handle pieces) {
    nb::dict values;
    const auto arguments = arguments_in(keeper, pieces);
    for (const auto& [worker, value] :
         waiting([&] { return keeper.client.run(taking_arguments(function), arguments); }))
      values[to_python(worker)] = bytes_of(value.bytes);
    return values;
  });
  module.def("scatter", [](const Keeper& keeper, nb::handle bytes, nb::handle workers, bool broadcast) {
    const Encoded value{from<std::string>(bytes)};
    const ScatterOptions options{.workers = from<std::vector<std::string>>(workers), .broadcast = broadcast};
    return waiting([&] { return keeper.client.scatter(value, options); });
  });
  module.def("load_plugin", [](const Keeper& keeper, nb::handle path) {
    waiting([&, library = from<std::filesystem::path>(path)] { keeper.client.load_plugin(library); });
  });
  define(module, "map_blocks", map_blocks_of);
}

}  // namespace

void add_futures(nb::module_& module) {
  nb::class_<AnyFuture>(module, "Ticket")
      .def("ready", &AnyFuture::ready)
      .def("cancel", &AnyFuture::cancel)
      .def("wait_for",
           [](const AnyFuture& self, double seconds) {
             return waiting([&] {
               return self.wait_for(
                   std::chrono::milliseconds(static_cast<std::int64_t>(std::min(seconds * 1000, 3e12))));
             });
           })
      // Raises the task's error, and fetches nothing.
      .def(
          "check",
          [](const AnyFuture& self) {
            waiting([&] { detail::await(detail::watch(detail::FutureAccess::ticket(self), detail::Goal::successes)); });
          })
      .def("get", [](const AnyFuture& self) { return bytes_of(waiting([&] { return self.get(); }).bytes); });
  nb::class_<Function>(module, "Function").def_prop_ro("types", [](const Function& self) {
    return to_python(self.types);
  });
  module.attr("python_task") = Function{detail::address_of(python_task)};
  module.attr("python_block") = Function{detail::address_of(python_block), "", true};
  module.attr("python_plugin") = to_python(describe_function(detail::address_of(python_task)).library);
  module.def("function_named", [](nb::handle name) { return function_named(from<std::string>(name)); });
  add_calls(module);
  add_endings(module);
}

}  // namespace shoal::python
