#pragma once

#include <shoal/function.hpp>

// One explicit step of the heat equation on a 2-D float64 block that has a halo of one.
void heat_step(shoal::BlockContext& context, double rate);
