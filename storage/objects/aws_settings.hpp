#pragma once

#include "storage/objects/site.hpp"

namespace shoal {

// Fills in the site of a bucket. Each setting comes from the options, else from AWS's variables, else from a profile.
// It asks no server and runs no program.
void add_aws_settings(Site& site, const StoreOptions& options);

// The first of these variables that is not empty, without the blanks around it.
std::string first_variable(std::initializer_list<const char*> names);
// Reads a value of AWS_MAX_ATTEMPTS, which may be empty.
std::int64_t attempts_in(const std::string& text, std::int64_t otherwise);

}  // namespace shoal
