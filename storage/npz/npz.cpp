// A task's words, after the file's stamp, are a StoredMember.
#include "storage/npz/npz.hpp"

#include "core/ir/dtype_table.hpp"
#include "core/os/shared_library.hpp"
#include "storage/base/file_reader.hpp"
#include "storage/npy/whole_npy.hpp"
#include "storage/npz/zip_archive.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <map>

namespace shoal {
namespace {

struct StoredMember {
  std::int64_t index = 0;
  std::int64_t offset = 0;  // in the file, or -1 if it must be read through libzip
  std::int64_t size_bytes = 0;
  std::int64_t crc = 0;
  std::int64_t header_bytes = 0;
  std::int64_t big_endian = 0;
  Dims shape{};  // of the row-major array that is stored
};

Words encode(const StoredMember& member) {
  Words words{member.index, member.offset, member.size_bytes, member.crc, member.header_bytes, member.big_endian};
  words.insert(words.end(), member.shape.begin(), member.shape.end());
  return words;
}

StoredMember decode_member(WordReader& words, std::size_t rank) {
  const auto size = [&] { return static_cast<std::int64_t>(words.next_up_to(max_array_bytes)); };
  return {size(), words.next(), size(), size(), size(), size(), next_dims(words, rank)};
}

// By the names that NumPy gives them. Of two with one name, NumPy takes the later.
std::map<std::string, ZipMember> arrays_in(const ZipArchive& archive) {
  std::map<std::string, ZipMember> arrays;
  for (const auto& member : archive.members()) {
    if (member.name.ends_with(".npy")) arrays[member.name.substr(0, member.name.size() - 4)] = member;
  }
  return arrays;
}

NpyHeader header_of(const ZipArchive& archive, const ZipMember& member) {
  std::string start(std::min<std::int64_t>(member.size_bytes, max_npy_header_bytes), '\0');
  archive.open(member.index).read(std::as_writable_bytes(std::span(start)));
  return parse_whole_npy(start, member.size_bytes);
}

std::uint32_t extend_crc(std::uint32_t crc, std::span<const std::byte> bytes) {
  static auto* const extend = SharedLibrary("libdeflate.so.0").find<decltype(libdeflate_crc32)>("libdeflate_crc32");
  return extend(crc, bytes.data(), bytes.size());
}

class MemberReader : public FileReader {
 public:
  MemberReader(const Routine& routine, std::size_t rank, WordReader words)
      : FileReader(routine, words), member_(decode_member(words, rank)) {}

 protected:
  const StoredMember& member() const { return member_; }

 private:
  // The position counts from the member's first byte.
  virtual void read_run(std::int64_t position, Bytes run) = 0;

  void read_parts(std::span<const Box> parts, const HostBox& into) final {
    for (const auto& part : parts) {
      fill_packed(into, part, part, [&](Bytes values) {
        for_each_run(member_.shape, part, into.item_bytes, [&](auto stored, auto packed, auto count) {
          read_run(member_.header_bytes + stored, values.subspan(packed, count));
        });
        if (member_.big_endian != 0) swap_bytes(values, dtype());
      });
    }
  }

  StoredMember member_;
};

// The CRC is of the whole member, so only a task that reads all of it can check that.
class InPlaceReader final : public MemberReader {
 public:
  InPlaceReader(const Routine& routine, const Box& box, WordReader words)
      : MemberReader(routine, box.shape.size(), words), is_whole_(box.shape == member().shape) {}

 private:
  void read_run(std::int64_t position, Bytes run) override {
    file().read(member().offset + position, run);
    if (is_whole_ && position == member().header_bytes) {
      const auto header = file().text_at(member().offset, position);
      extend(std::as_bytes(std::span(header)));
    }
    if (position == checked_bytes_) extend(run);
  }

  void extend(std::span<const std::byte> bytes) {
    crc_ = extend_crc(crc_, bytes);
    checked_bytes_ += std::ssize(bytes);
  }

  void verify() override {
    if (checked_bytes_ == member().size_bytes && crc_ != member().crc) fail(Errc::io, "its checksum (CRC-32) is wrong");
  }

  bool is_whole_;
  std::int64_t checked_bytes_ = 0;
  std::uint32_t crc_ = 0;
};

class StreamReader final : public MemberReader {
 public:
  using MemberReader::MemberReader;

 private:
  void read_run(std::int64_t position, Bytes run) override {
    if (!archive_) archive_.emplace(file());
    if (!stream_ || position < stream_->position()) stream_.emplace(archive_->open(member().index));
    stream_->skip_to(position);
    stream_->read(run);
  }

  void verify() override {
    if (stream_) stream_->finish(member().size_bytes);
  }

  std::optional<ZipArchive> archive_;
  std::optional<ZipStream> stream_;
};

StoredSource member_source(const StampedFile& file, const std::string& name) {
  if (file.format() != FileFormat::zip) fail(Errc::invalid_argument, "the file is not a .npz");
  const ZipArchive archive(file);
  const auto arrays = arrays_in(archive);
  auto found = arrays.find(name);
  if (found == arrays.end() && name.ends_with(".npy")) found = arrays.find(name.substr(0, name.size() - 4));
  if (found == arrays.end()) {
    std::vector<std::string> present;
    present.reserve(arrays.size());
    for (const auto& [each, member] : arrays) present.push_back(each);
    refuse_absent_array(std::move(present));
  }
  const auto& member = found->second;
  const auto header = header_of(archive, member);
  const auto offset = archive.offset_of(member);
  // A member in Fortran order holds the transpose in row-major order.
  auto shape = header.shape;
  if (header.fortran_order) std::ranges::reverse(shape);
  const StoredMember stored{static_cast<std::int64_t>(member.index),
                            offset.value_or(-1),
                            member.size_bytes,
                            member.crc,
                            header.data_offset,
                            header.big_endian ? 1 : 0,
                            shape};
  auto source = file_source("open_npz", file, name, header.dtype, shape, encode(stored));
  source.is_transposed = header.fortran_order;
  // A compressed member can be entered only at its start.
  if (!offset && product(shape) > 0) source.stored_chunk = shape;
  return source;
}

}  // namespace

StoredSource open_npz_source(const std::filesystem::path& path, const std::string& name) {
  const StampedFile file(path);
  return file.reading(name, [&] { return member_source(file, name); });
}

std::unique_ptr<BoxReader> open_npz_reader(const Routine& routine, const Box& box,
                                           std::span<const std::int64_t> arguments) {
  WordReader words(arguments);
  words.take(StampedFile::stamp_words);
  if (decode_member(words, box.shape.size()).offset >= 0)
    return std::make_unique<InPlaceReader>(routine, box, WordReader(arguments));
  return std::make_unique<StreamReader>(routine, box.shape.size(), WordReader(arguments));
}

Contents inspect_npz(const std::filesystem::path& path) {
  const StampedFile file(path);
  return file.reading({}, [&] {
    const ZipArchive archive(file);
    Contents contents{.format = "npz"};
    for (const auto& [name, member] : arrays_in(archive)) {
      auto& info = contents.arrays.emplace_back(ArrayInfo{.name = name});
      if (!member.compressor.empty()) info.codecs = {member.compressor};
      try {
        const auto header = header_of(archive, member);
        info.shape = header.shape;
        info.dtype = to_string(header.dtype);
      } catch (const Error& error) {
        info.problem = error.what();
      }
    }
    return contents;
  });
}

}  // namespace shoal
