#pragma once

#include <shoal/function.hpp>

namespace shoal::test::faulty {

// Each copies its int64 input, on either device.

// The block at this offset first appends a line to the file, and then crashes its process, or breaks its GPU's context.
void crash_at(BlockContext& context, std::int64_t offset, const std::string& tally);
// Makes the file `gate`.entered, and waits while `gate` exists.
void wait_at_gate(BlockContext& context, const std::string& gate);
// By way of the end of this much scratch.
void copy_through_scratch(BlockContext& context, std::int64_t size_bytes);

// Tasks. The first appends a line and crashes as crash_at does. The second needs a GPU, and returns what a kernel
// wrote.
void crash(const std::string& tally);
int launch_with(int threads);
// Returns once `gate` does not exist.
int pass_gate(const std::string& gate);

// For the test's own process.
std::int64_t free_gpu_bytes();
// Takes all but about this much, until the result is dropped.
std::shared_ptr<void> fill_gpu(std::int64_t spare_bytes);

}  // namespace shoal::test::faulty
