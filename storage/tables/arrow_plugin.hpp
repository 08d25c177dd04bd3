// The code that calls Apache Arrow's libraries is in arrow_plugin/. That folder is a library of its own, beside
// libshoal, which links to both and is loaded on first use.
#pragma once

namespace shoal {

// Throws Errc::unavailable, with what is missing.
void* arrow_plugin_symbol(const char* name);

}  // namespace shoal

// One of the plugin's functions, which a header of this folder declares as extern "C". It may throw an Error.
#define SHOAL_FROM_ARROW_PLUGIN(function) \
  (reinterpret_cast<decltype(&function)>(::shoal::arrow_plugin_symbol(#function)))
