// The second reading of a block: in a task for its values, and in the client for the strings that its codes stand for.
#pragma once

#include "storage/tables/local_strings.hpp"
#include "storage/tables/partition_task.hpp"

namespace shoal {

struct CsvTable;

// For the task that decodes these columns of a block.
Words csv_arguments(const CsvTable& table, std::size_t block, std::span<const std::size_t> columns);
// A DecodePartition. A string's local code is what a StringNumbering of the block gives it.
void decode_csv(const Routine& routine, std::span<const std::int64_t> arguments, std::int64_t rows,
                std::span<const ColumnTarget> targets);
std::vector<LocalStrings> csv_strings(const CsvTable& table, std::size_t block, std::span<const std::size_t> columns);

}  // namespace shoal
