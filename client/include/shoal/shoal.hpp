// All of shoal's API.
#pragma once

#include <shoal/array.hpp>
#include <shoal/client.hpp>
#include <shoal/creation.hpp>
#include <shoal/elementwise.hpp>
#include <shoal/error.hpp>
#include <shoal/host_array.hpp>
#include <shoal/local_cluster.hpp>
#include <shoal/random.hpp>

#include <boost/asio/awaitable.hpp>
