// A folder of Parquet files, written so that no reader takes a part of it for the whole.
//
// On disk, a new folder is filled beside the old one, and takes its place in one step. A bucket has no such step, so
// there the new files lie among the old ones, with a token in their names, and two more objects say which count:
// - "unfinished.TOKEN.parquet" is there from before the first new file until the last old one is gone. It is not
//   Parquet, so other programs refuse the folder meanwhile.
// - "_written.TOKEN" comes after the last new file. From then on shoal reads the new files, and before that the old.
#pragma once

#include "storage/tables/find_files.hpp"

namespace shoal {

class ReplacementFolder;

// Dropping it before `commit` removes the new files.
class NewParquetFolder {
 public:
  // Throws if anything but Parquet files is there, and without `overwrite` also for those.
  NewParquetFolder(const std::string& location, const StoreOptions& options, bool overwrite, std::int64_t files);
  NewParquetFolder(const NewParquetFolder&) = delete;
  NewParquetFolder& operator=(const NewParquetFolder&) = delete;
  ~NewParquetFolder();

  // What a task needs for put_parquet_part(). They may hold credentials.
  std::vector<std::string> texts() const { return {store_->description(), token_}; }
  // Throws unless every file is there.
  void commit();

 private:
  std::vector<std::string> old_keys() const;
  void erase_new_files() const;

  std::shared_ptr<ObjectStore> target_;
  std::shared_ptr<ObjectStore> store_;  // of the new files
  std::unique_ptr<ReplacementFolder> replacement_;
  std::string token_;  // empty on disk
  bool overwrite_;
  std::int64_t files_;
  bool is_committed_ = false;
};

// Stores one of so many files. Doing so twice does no harm, and neither does doing so after the write has failed.
void put_parquet_part(std::span<const std::string> texts, std::int64_t part, std::int64_t files,
                      std::span<const std::byte> bytes);

// Of a folder in a bucket whose write is under way or was cut off, leaves either the old files or the new ones.
void leave_out_unfinished_writes(FoundFiles& found);

}  // namespace shoal
