// The options of the calls in <shoal/frame_calls.hpp> that compute on frames.
#pragma once

#include <shoal/data_frame.hpp>

#include <array>

namespace shoal {

struct DropnaOptions {
  SHOAL_NAMED_ONLY;
  ColumnNames subset{};  ///< By default, every column.
  enum How { any, all };
  How how = any;  ///< Of those columns must be missing.
};

struct DropDuplicatesOptions {
  SHOAL_NAMED_ONLY;
  ColumnNames subset{};  ///< By default, every column.
  enum Keep { first, last, none };
  Keep keep = first;
};

struct ValueCountsOptions {
  SHOAL_NAMED_ONLY;
  bool dropna = true;
  /// By count. Values with equal counts, or all of them without this, are in the order in which they first appear.
  bool sort = true;
  bool ascending = false;
};

struct Aggregation {
  std::string column;
  Aggregate how;
  std::string name{};  ///< Of the result's column. By default that of the input, or "size" if there is none.
};

struct GroupbyOptions {
  SHOAL_NAMED_ONLY;
  /// Leaves out the rows in which a key is missing. Otherwise a missing key sorts last.
  bool dropna = true;
};

enum class Join { inner, left, right, outer };

struct MergeOptions {
  SHOAL_NAMED_ONLY;
  /// Without these three, the keys are the columns that both frames have.
  ColumnNames on{};
  ColumnNames left_on{};
  ColumnNames right_on{};
  Join how = Join::inner;
  /// For the other columns that both frames have.
  std::array<std::string, 2> suffixes{"_x", "_y"};
};

}  // namespace shoal
