#include "storage/tables/table_file.hpp"

#include <algorithm>
#include <numeric>

namespace shoal {
namespace {

// A server sends this much in less time than it takes to answer another request.
constexpr std::int64_t max_gap_bytes = 32 << 10;
constexpr std::int64_t max_joined_bytes = 8 << 20;

}  // namespace

void TableFile::read(std::span<const ByteRange> ranges, const Take& take) const {
  std::vector<std::size_t> order(ranges.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t range) { return ranges[range].offset; });

  const bool is_remote = !store->folder();
  std::vector<ObjectRequest> requests;
  std::vector<std::size_t> firsts;  // of each request, in `order`
  for (std::size_t place = 0; place < order.size(); ++place) {
    const auto [offset, length] = ranges[order[place]];
    auto* last = requests.empty() ? nullptr : &requests.back();
    if (is_remote && last != nullptr && offset <= last->offset + *last->length + max_gap_bytes &&
        offset + length <= last->offset + max_joined_bytes) {
      last->length = last->limit_bytes = std::max(*last->length, offset + length - last->offset);
    } else {
      requests.push_back({key, offset, length, length});
      firsts.push_back(place);
    }
  }
  firsts.push_back(order.size());

  store->get(requests, [&](std::size_t index, const Object* object) {
    if (object == nullptr) fail(Errc::data_lost, "it has been removed since it was opened");
    if (object->stamp.version != version) fail(Errc::data_lost, "it has changed since it was opened");
    if (std::ssize(object->bytes) != requests[index].length) fail(Errc::io, "it is shorter than it was said to be");
    for (auto place = firsts[index]; place < firsts[index + 1]; ++place) {
      const auto [offset, length] = ranges[order[place]];
      take(order[place], object->bytes.subspan(offset - requests[index].offset, length));
    }
  });
}

void TableFile::read(std::int64_t offset, Bytes into) const {
  if (into.empty()) return;
  const ByteRange range{offset, std::ssize(into)};
  read({&range, 1}, [&](std::size_t, std::span<const std::byte> bytes) { std::ranges::copy(bytes, into.begin()); });
}

void TableFile::append_to(Words& arguments) const {
  arguments.insert(arguments.end(), {static_cast<std::int64_t>(store_number), version, size_bytes});
  append_text(arguments, key);
}

TableFile TableFile::from(WordReader& arguments, std::span<const std::string> texts) {
  if (texts.empty()) fail(Errc::invalid_argument, "malformed task: it does not describe a store");
  TableFile file;
  file.store_number = arguments.next_up_to(texts.size() - 1);
  file.store = ObjectStore::described(texts[file.store_number]);
  file.version = arguments.next();
  file.size_bytes = arguments.next();
  file.key = arguments.next_text();
  return file;
}

void TableFile::fail_reading() const try { throw; } catch (const Error& error) {
  // The store's own errors name the file already.
  if (std::string_view(error.what()).find(fmt::format("{:?}", name())) != std::string_view::npos) throw;
  fail(error.code(), "cannot read {:?}: {}", name(), error.what());
} catch (const std::bad_alloc&) {
  fail(Errc::out_of_memory, "cannot read {:?}: the process ran out of host memory", name());
} catch (const std::exception& error) {
  fail(Errc::invalid_argument, "cannot read {:?}: {:?}", name(), error.what());
}

}  // namespace shoal
