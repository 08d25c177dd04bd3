#include <shoal/function.hpp>

int edition() { return EDITION; }
SHOAL_FUNCTION(edition);
