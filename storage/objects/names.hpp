// The text of keys and URLs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace shoal {

// In lower case and without its "://". Empty if the location is no URL.
std::string scheme_of(std::string_view location);

// Leaves only letters, digits, "-._~" and the characters of `kept` as they are.
std::string percent_encoded(std::string_view text, std::string_view kept = "");
// A percent sign that starts no escape stands for itself.
std::string percent_decoded(std::string_view text);

std::string lower_case(std::string_view text);
// Without these characters at either end.
std::string_view trimmed(std::string_view text, std::string_view blanks = " \t\r\n");
// Removes the text up to the first separator, and that separator, from `rest`. Without one it takes everything.
std::string_view take_until(std::string_view& rest, char separator);
// Nothing unless the text is only decimal digits, and fits.
std::optional<std::int64_t> count_in(std::string_view text);

// Whether it is names with single slashes between them, none of which is "." or "..".
bool is_key(std::string_view key);
// Throws Errc::invalid_argument if it is not, since it might lead out of the store.
void require_key(std::string_view key, std::string_view store);

// A hash above zero, which is the same on every machine.
std::int64_t version_from(std::string_view bytes);

}  // namespace shoal
