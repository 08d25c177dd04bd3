// All that an object store parses: a server's XML and headers, AWS's files, and URLs. A response must give exactly the
// bytes that were asked for, however its body is cut.
#include "storage/objects/aws_file.hpp"
#include "storage/objects/http_response.hpp"
#include "storage/objects/names.hpp"
#include "storage/objects/s3_xml.hpp"
#include "storage/objects/site.hpp"

namespace shoal {
namespace {

void try_documents(std::string_view text) {
  if (const auto page = parse_listing_page(text)) {
    for (const auto& [key, stamp] : page->objects) {
      invariant(!key.empty() && stamp.version > 0 && stamp.size_bytes >= 0, "a listed object is whole");
    }
  }
  invariant(parse_s3_error(text).code.find_first_of("\n\x1b") == std::string::npos, "an error's code is a word");
  try {
    parse_aws_file(text, "credentials");
  } catch (const Error& error) {
    invariant(std::string_view(error.what()).starts_with("line "), "a bad file is refused by its line");
  }
}

void try_url(const std::string& url) {
  invariant(percent_decoded(percent_encoded(url)) == url, "escapes can be undone");
  try {
    const auto shown = without_secrets(url);
    invariant(!scheme_of(url).starts_with("http") || shown.find('?') == std::string::npos, "no query is shown");
    const auto description = describe(resolve_url(url, {.anonymous = true}));
    invariant(describe(described_location(description)) == description, "a location survives its description");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): most texts are no URL
  }
}

// Three bytes choose the range and the size of the pieces. Then come headers, an empty line and the body.
void try_response(std::string_view text) {
  if (text.size() < 3) return;
  ObjectRequest request{.offset = static_cast<signed char>(text[0]), .limit_bytes = 200};
  if (const auto length = static_cast<unsigned char>(text[1]); length < 128) request.length = length;
  const std::size_t piece = static_cast<unsigned char>(text[2]) + 1;
  text.remove_prefix(3);
  RemoteResponse response(request);
  for (std::string_view line; !(line = take_until(text, '\n')).empty();) response.add_header(line);
  for (std::size_t at = 0; at < text.size() && response.add_body(text.substr(at, piece));) at += piece;
  invariant(response.date_ns() >= 0, "a date does not overflow");
  if (!response.is_success() || !response.finish()) return;
  const auto [first, count] = WantedRange::of(request, response.stamp().size_bytes);
  invariant(std::ssize(response.body()) == count && count <= request.limit_bytes, "a body has the wanted size");
  if (response.status() != 206 && count > 0) invariant(response.body() == text.substr(first, count), "and its bytes");
}

}  // namespace
}  // namespace shoal

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  shoal::try_documents({data, size});
  shoal::try_url({data, size});
  shoal::try_response({data, size});
  return 0;
}
