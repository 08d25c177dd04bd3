#pragma once

#include "storage/base/source.hpp"
#include "storage/base/stamped_file.hpp"

namespace shoal {

// The source of an array in a file, whose tasks all get the same words: the file's stamp, and then the format's own.
StoredSource file_source(std::string routine, const StampedFile& file, std::string array, DType dtype, Dims shape,
                         const Words& own);

// The reader of such a source. It names the file in errors, and notices if the file changes.
class FileReader : public BoxReader {
 public:
  // Leaves `words` at the format's own.
  FileReader(const Routine& routine, WordReader& words);

  void read(std::span<const Box> parts, const HostBox& into) final;
  void finish() final;

 protected:
  const StampedFile& file() const { return file_; }
  DType dtype() const { return dtype_; }

 private:
  virtual void read_parts(std::span<const Box> parts, const HostBox& into) = 0;
  // Checks what can be checked only after the last read.
  virtual void verify() {}

  StampedFile file_;
  std::string array_;
  DType dtype_;
};

Dims next_dims(WordReader& words, std::size_t rank);

// Lets `fill` write a box row-major, and puts what `part` has of that box in its place in `into`. There is a copy only
// if that place is not one run, or not the whole box.
void fill_packed(const HostBox& into, const Box& box, const Box& part, const std::function<void(Bytes)>& fill);

}  // namespace shoal
