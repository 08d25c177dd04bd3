// Times by a server's clock, in nanoseconds since 1970. They are whole seconds, and zero if the text is no such time.
#pragma once

#include <cstdint>
#include <string_view>

namespace shoal {

// "Sun, 06 Nov 1994 08:49:37 GMT", as in a header.
std::int64_t header_time_ns(std::string_view text);
// "1994-11-06T08:49:37.000Z", as in a listing.
std::int64_t listed_time_ns(std::string_view text);

}  // namespace shoal
