#include "storage/tables/arrow_plugin.hpp"

#include "core/base/fail.hpp"
#include "core/os/shared_library.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace shoal {
namespace {

// Found as libshoal loads, since the loader's path may be relative to a folder that the program later leaves.
const auto plugin_path = [] {
  Dl_info own{};
  dladdr(reinterpret_cast<const void*>(&arrow_plugin_symbol), &own);
  std::error_code ignored;
  return std::filesystem::canonical(own.dli_fname, ignored).replace_filename("libshoal_arrow_plugin.so");
}();

}  // namespace

void* arrow_plugin_symbol(const char* name) try {
  static const SharedLibrary plugin(plugin_path);
  return plugin.find<void>(name);
} catch (const Error& error) {
  fail(error.code(), "Parquet and CSV need shoal's plugin for Apache Arrow, with libarrow and libparquet: {}",
       error.what());
}

}  // namespace shoal
