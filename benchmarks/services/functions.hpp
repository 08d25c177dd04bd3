#pragma once

#include <shoal/function.hpp>

// Adds 1 to each float64 so many times, with a kernel and a pass over the array for each.
shoal::DeviceArray add_ones(const shoal::DeviceArray& input, int times);
