#pragma once

namespace shoal::test {

// A name that needs escaping and is not UTF-8, and what a JSON parser must get of it.
constexpr const char* awkward = "a\"b\\c\n\xff";
constexpr const char* awkward_as_utf8 = "a\"b\\c\n\uFFFD";

}  // namespace shoal::test
