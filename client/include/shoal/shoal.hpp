// All of shoal's API.
#pragma once

#include <shoal/array.hpp>
#include <shoal/client.hpp>
#include <shoal/creation.hpp>
#include <shoal/data_frame.hpp>
#include <shoal/differences.hpp>
#include <shoal/dlpack.hpp>
#include <shoal/dtype_info.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/error.hpp>
#include <shoal/fft.hpp>
#include <shoal/from_futures.hpp>
#include <shoal/function.hpp>
#include <shoal/host_array.hpp>
#include <shoal/indexing.hpp>
#include <shoal/linalg.hpp>
#include <shoal/local_cluster.hpp>
#include <shoal/manipulation.hpp>
#include <shoal/map_blocks.hpp>
#include <shoal/random.hpp>
#include <shoal/reductions.hpp>
#include <shoal/sorting.hpp>
#include <shoal/statistics.hpp>

#include <boost/asio/awaitable.hpp>
