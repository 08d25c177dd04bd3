#include "storage/base/file_reader.hpp"

#include "routines/base/routine_call.hpp"
#include "storage/base/scratch_bytes.hpp"

namespace shoal {
namespace {

const std::string& path_in(const Routine& routine) {
  require_of_call(routine.texts.size() == 2);
  return routine.texts[0];
}

}  // namespace

StoredSource file_source(std::string routine, const StampedFile& file, std::string array, DType dtype, Dims shape,
                         const Words& own) {
  auto words = file.words();
  words.insert(words.end(), own.begin(), own.end());
  return {.routine = {std::move(routine), dtype, {file.path(), std::move(array)}},
          .shape = std::move(shape),
          .key = words,
          .arguments = [words](const Box&) { return words; }};
}

FileReader::FileReader(const Routine& routine, WordReader& words)
    : file_(path_in(routine), words), array_(routine.texts[1]), dtype_(routine.dtype) {}

void FileReader::read(std::span<const Box> parts, const HostBox& into) {
  file_.reading(array_, [&] { read_parts(parts, into); });
}

void FileReader::finish() {
  file_.reading(array_, [&] { verify(); });
  file_.require_unchanged();
}

Dims next_dims(WordReader& words, std::size_t rank) {
  Dims lengths;
  while (lengths.size() < rank) lengths.push_back(static_cast<std::int64_t>(words.next_up_to(max_elements)));
  return checked_dims(lengths);
}

void fill_packed(const HostBox& into, const Box& box, const Box& part, const std::function<void(Bytes)>& fill) {
  if (const auto run = box.shape == part.shape ? into.run_of(part) : std::nullopt) return fill(*run);
  const ScratchBytes packed(product(box.shape) * into.item_bytes);
  fill(packed.bytes());
  copy_part({packed.data(), box, into.item_bytes}, into, part);
}

}  // namespace shoal
