#include "functions/plugins.hpp"

#include "core/base/fail.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace shoal {
namespace {

// Held during a load. A library's functions are registered before the rest of its static variables are ready.
std::mutex loading;

// The loader answers a name that it knows with the library that it has, whatever the file holds now. So each new file
// at a path is opened by a spelling of its own, with one more "./".
void open_library(const std::string& name) {
  static std::map<std::string, std::vector<std::pair<dev_t, ino_t>>> files_at;

  std::error_code no_directory;
  const auto path = std::filesystem::absolute(name, no_directory);
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) {
    const auto cause = errno_text();
    fail(Errc::unavailable, "{} cannot load {}: {}", this_worker_name(), name, cause);
  }
  const std::pair file(facts.st_dev, facts.st_ino);
  const std::scoped_lock lock(loading);
  auto& loaded = files_at[path];
  if (std::ranges::find(loaded, file) != loaded.end()) return;
  auto spelling = path.parent_path() / ".";
  for (std::size_t i = 0; i < loaded.size(); ++i) spelling /= ".";
  if (dlopen((spelling / path.filename()).c_str(), RTLD_NOW) == nullptr) {
    const std::string cause = dlerror();
    fail(Errc::unavailable, "{} cannot load {}: {}", this_worker_name(), name, cause);
  }
  loaded.push_back(file);
}

std::optional<detail::Callable> find_loaded(const FunctionRef& function) {
  const std::scoped_lock lock(loading);
  return find_function(function);
}

[[noreturn]] void explain_absence(const FunctionRef& wanted, const std::string& load_errors) {
  const auto library = wanted.library.empty() ? "the shoal program" : wanted.library;
  auto namesakes = functions_named(wanted.name);
  // The shoal program's own functions are no other build of the user's.
  std::erase_if(namesakes, [&](const auto& other) { return other.library.empty() != wanted.library.empty(); });
  if (namesakes.empty()) {
    fail(Errc::unavailable, "{} is missing on {}{}; give the cluster {} by --plugin or Client::load_plugin",
         wanted.name, this_worker_name(), load_errors, library);
  }
  const auto alike = std::ranges::find(namesakes, wanted.signature, &FunctionRef::signature);
  if (alike == namesakes.end()) {
    fail(Errc::version_mismatch, "{} has another signature on {}: {}, not {}{}; load the program's {} there",
         wanted.name, this_worker_name(), namesakes[0].signature, wanted.signature, load_errors, library);
  }
  fail(Errc::version_mismatch,
       "{} is from another build on {}: {:.12} of {}, not {:.12}{}; load the program's {} there", wanted.name,
       this_worker_name(), alike->build, std::filesystem::path(alike->library).lexically_normal().string(),
       wanted.build, load_errors, library);
}

detail::Returned invoke(const FunctionRef& function, const detail::Callable& callable, BlockContext* context,
                        detail::ValueReader& arguments, bool on_gpu) {
  if (callable.takes_block != (context != nullptr)) {
    fail(Errc::invalid_argument, "malformed task: the arguments do not suit {}, a {}", function.name,
         function.signature);
  }
  const auto failure = [&](std::string_view cause, Errc code = Errc::task_failed) {
    return make_error(code, "{} failed on {}: {}", function.name, this_worker_name(), cause);
  };
  const auto& cuda = callable.cuda;
  const bool uses_cuda = on_gpu && cuda.last_error != nullptr && cuda.error_text != nullptr;
  if (uses_cuda) cuda.last_error();  // what an earlier function left, when it threw
  detail::Returned result;
  try {
    result = callable.invoke(callable.address, context, arguments);
  } catch (const Error& error) {
    const bool lacks_scratch = context != nullptr && error.code() == Errc::out_of_memory;
    throw failure(error.what(), lacks_scratch ? Errc::out_of_memory : Errc::task_failed);
  } catch (const std::exception& error) {
    throw failure(error.what());
  } catch (...) {
    throw failure("it threw something that is no std::exception");
  }
  if (const int status = uses_cuda ? cuda.last_error() : 0; status != 0) {
    throw failure(fmt::format("a CUDA launch or call failed: {}", cuda.error_text(status)));
  }
  return result;
}

}  // namespace

void Plugins::add(const std::string& path) {
  const std::scoped_lock lock(paths_mutex_);
  if (std::ranges::find(paths_, path) == paths_.end()) paths_.push_back(path);
}

void Plugins::load(const std::string& path) {
  open_library(path);
  add(path);
}

detail::Returned Plugins::call(const FunctionRef& function, detail::ValueReader arguments, bool on_gpu) {
  return invoke(function, resolve(function), nullptr, arguments, on_gpu);
}

void Plugins::call(const FunctionRef& function, detail::ValueReader arguments, detail::BlockFrame& frame) {
  auto context = frame.context();
  invoke(function, resolve(function), &context, arguments, frame.device == DeviceKind::cuda);
}

detail::Callable Plugins::resolve(const FunctionRef& function) {
  if (const auto found = find_loaded(function)) return *found;
  std::unique_lock lock(paths_mutex_);
  auto paths = paths_;
  lock.unlock();
  if (loads_named_ && !function.library.empty()) paths.insert(paths.begin(), function.library);
  std::string load_errors;
  for (const auto& path : paths) {
    try {
      open_library(path);
    } catch (const Error& error) {
      load_errors += fmt::format(" ({})", error.what());
    }
    if (const auto found = find_loaded(function)) return *found;
  }
  explain_absence(function, load_errors);
}

}  // namespace shoal
