#pragma once

#include "core/replacement_file.hpp"
#include "core/timeline.hpp"

namespace shoal {

// Writes the Trace Event Format, which Perfetto opens: a process for each worker, with tracks for each activity.
void write_trace(ReplacementFile& file, Timeline timeline);

}  // namespace shoal
