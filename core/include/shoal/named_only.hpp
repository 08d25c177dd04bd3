#pragma once

namespace shoal::detail {

// The first member of every options struct. Fields can then be set by name only, so new ones can be added anywhere.
class NamedOnly {
  NamedOnly() = default;

 public:
  static constexpr NamedOnly make() { return {}; }
};

}  // namespace shoal::detail

#define SHOAL_NAMED_ONLY [[no_unique_address]] detail::NamedOnly named_only = detail::NamedOnly::make()
