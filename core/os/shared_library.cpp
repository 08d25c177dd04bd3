#include "core/os/shared_library.hpp"

#include "core/base/fail.hpp"

#include <dlfcn.h>
#include <unistd.h>

namespace shoal {
namespace {

// An archive or a wheel holds libcurl.so.4 as libshoal_curl.so.4, beside libshoal, and so on. A process loads one
// library of each name, so under the usual names they would stand in for the program's own, or the other way round.
std::string bundled_or_plain(const std::string& name) {
  Dl_info own{};
  if (!name.starts_with("lib") || dladdr(reinterpret_cast<const void*>(&bundled_or_plain), &own) == 0) return name;
  const std::string_view path = own.dli_fname;
  const auto bundled = fmt::format("{}libshoal_{}", path.substr(0, path.rfind('/') + 1), name.substr(3));
  return access(bundled.c_str(), F_OK) == 0 ? bundled : name;
}

}  // namespace

SharedLibrary::SharedLibrary(std::string name)
    : name_(std::move(name)), handle_(dlopen(bundled_or_plain(name_).c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) fail(Errc::unavailable, "cannot load {}: {}", name_, dlerror());
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) fail(Errc::unavailable, "{} has no function {}", name_, symbol);
  return address;
}

}  // namespace shoal
