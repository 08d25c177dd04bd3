// The documents of S3: a page of a listing, an error, and the request and the answer of DeleteObjects.
#pragma once

#include "storage/objects/object_store.hpp"

namespace shoal {

struct ListingPage {
  // Keys and folders are from the root of the bucket. A folder ends in a slash.
  std::vector<ListedObject> objects{};
  std::vector<std::string> folders{};
  std::string next_token{};  // empty on the last page
};

// Nothing unless the text is one whole page of ListObjectsV2, since a part of one would hide objects.
std::optional<ListingPage> parse_listing_page(std::string_view xml);

// The rest of an error is left out, because servers repeat keys and tokens there.
struct S3Error {
  std::string code{};    // such as "NoSuchKey"
  std::string region{};  // in which the bucket is
};

// What the text does not say is empty.
S3Error parse_s3_error(std::string_view xml);

struct EraseDocument {
  std::string xml{};
  std::string checksum{};  // the value of x-amz-checksum-crc32
};

// The keys are from the root of the bucket.
EraseDocument erase_document(std::span<const std::string> keys);
// Whether the text is the whole answer to such a document, and reports no failure.
bool confirms_erasure(std::string_view xml);

// The same for a tag in a header as in a listing.
std::int64_t version_of_tag(std::string_view entity_tag);
// For an object that has no tag, from its time and its size.
std::int64_t version_without_tag(const ObjectStamp& stamp);

}  // namespace shoal
