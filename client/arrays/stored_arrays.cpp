// Opening reads only a source's metadata. The workers do the rest, each its own chunks.
#include "client/arrays/stored_grid.hpp"
#include "client/arrays/unpacking.hpp"
#include "client/calling.hpp"
#include "storage/base/box_tasks.hpp"
#include "storage/hdf5/hdf5.hpp"
#include "storage/netcdf/netcdf.hpp"
#include "storage/npz/npz.hpp"
#include "storage/objects/object_store.hpp"
#include "storage/zarr/zarr.hpp"

#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

namespace fs = std::filesystem;

// Reading and decoding a byte takes about as long as writing this many.
constexpr std::int64_t cost_of_a_byte = 8;
// A slice is small if the array is this many times its size. Larger ones share the exchange of the whole array.
constexpr std::int64_t small_slice_ratio = 4;

Expr read_in(const StoredSource& source, Grid grid) {
  const auto dtype = source.routine.dtype;
  const auto cell = cell_of(source);
  auto task_for = [cell, dtype, own = source.arguments](std::int64_t /*chunk*/, const Box& box) {
    return expr::BlockTask{
        .arguments = box_arguments(box, cell, own && product(box.shape) > 0 ? own(box) : Words()),
        .cost = cost_of_a_byte * std::min(product(box.shape) * item_bytes(dtype), max_elements / cost_of_a_byte)};
  };
  const ReplayKey key(source.routine.name, source.key, cell);
  return make_expression(expr::Blocks{encode(source.routine), key, std::move(task_for), cell}, dtype, std::move(grid));
}

// `convert` of what was read, in the wanted chunks. An exchange reads whole chunks, so a small slice gets its own.
Expr arranged(const Expr& read, const Grid& wanted, const std::function<Expr(const Expr&)>& convert) {
  const auto moved = rechunk(read, wanted);
  auto whole = convert(moved);
  if (moved->as<expr::Tailored>() == nullptr) return whole;
  const auto build = [](const expr::Inputs& inputs, const Capacity& /*capacity*/) { return inputs[0]; };
  const auto build_part = [convert](const expr::Inputs& inputs, const IndexMap& ranges, const Dims& shape) {
    const auto part = view(inputs[0], ranges, shape);
    const bool is_small = product(shape) <= product(inputs[0]->shape()) / small_slice_ratio;
    return is_small ? convert(rechunk(view(inputs[1], ranges, shape), part->grid)) : part;
  };
  return make_sibling(expr::Tailored{build, build_part}, whole->dtype, whole->shared_grid, {whole, read});
}

Array values_of(const StoredSource& source, const OpenOptions& options) {
  const auto& chunks = options.chunks;
  const auto as_given = [&](auto each_axis) {
    if (source.is_transposed) std::ranges::reverse(each_axis);
    return each_axis;
  };
  const bool is_automatic = std::holds_alternative<std::monostate>(Access::lengths(chunks));
  const auto wanted = is_automatic ? automatic_grid(source) : as_given(make_grid(as_given(source.shape), chunks));
  const auto convert = [source, unpacks = options.mask_and_scale, dtype = options.dtype](const Expr& stored) {
    const auto values = unpacks ? unpacked(array_of(stored), source) : array_of(stored);
    return Expr(expression_of(values.astype(dtype.value_or(values.dtype()))));
  };
  const auto values = array_of(arranged(read_in(source, grid_for_reading(source, wanted)), wanted, convert));
  return source.is_transposed ? values.T() : values;
}

// Adds the file to an error about its array.
Array naming(const fs::path& path, const std::function<Array()>& make) try {
  return make();
} catch (const Error& error) {
  fail(error.code(), "cannot open {}: {}", without_secrets(path.string()), error.what());
}

void require_joinable(const Array& first, const Array& next, int axis, const fs::path& first_path) {
  const auto rank = std::ssize(first.shape());
  if (axis < -rank || axis >= rank)
    fail(Errc::invalid_argument, "arrays of shape {} have no axis {} to join along", to_string(first.shape()), axis);
  const auto across = [axis = axis < 0 ? axis + rank : axis](const Shape& shape) {
    Dims lengths(shape.begin(), shape.end());
    if (axis < std::ssize(lengths)) lengths[axis] = 0;
    return lengths;
  };
  if (across(first.shape()) != across(next.shape())) {
    fail(Errc::invalid_argument, "its shape {} differs in more than axis {} from {}, which {} has",
         to_string(next.shape()), axis, to_string(first.shape()), without_secrets(first_path.string()));
  }
}

Array open_each(const StorageCalls& client, const Paths& paths, const OpenOptions& options,
                const std::function<StoredSource(const fs::path&)>& open) {
  Connection::of(static_cast<const Client&>(client));
  if (paths.all().empty()) fail(Errc::invalid_argument, "there is nothing to open: the list of paths is empty");
  std::vector<Array> arrays;
  for (const auto& path : paths.all()) {
    if (const auto* supervisor = Supervisor::current(); supervisor != nullptr && supervisor->wants_stop())
      fail(Errc::cancelled, "the call was cancelled");
    const auto source = open(path);
    arrays.push_back(naming(path, [&] {
      auto values = values_of(source, options);
      if (!arrays.empty()) require_joinable(arrays[0], values, options.axis, paths.all()[0]);
      return values;
    }));
  }
  return arrays.size() == 1 ? arrays[0] : concat(arrays, options.axis);
}

void open_in_background(const Handler<Array>& handler, const std::function<Array()>& open) {
  complete_in_background(handler, [open](const std::stop_token& /*stop*/) { return open(); });
}

}  // namespace

StorageCalls::Caller StorageCalls::storage_caller() const {
  return std::make_shared<const Client>(static_cast<const Client&>(*this));
}

Array StorageCalls::open_zarr(const Paths& locations, const OpenOptions& options) const {
  return open_each(*this, locations, options,
                   [&](const fs::path& location) { return open_zarr_source(location.string(), options.store); });
}

Array StorageCalls::open_hdf5(const Paths& paths, const std::string& name, const OpenOptions& options) const {
  return open_each(*this, paths, options, [&](const fs::path& path) { return open_hdf5_source(path, name); });
}

Array StorageCalls::open_netcdf(const Paths& paths, const std::string& name, const OpenOptions& options) const {
  return open_each(*this, paths, options, [&](const fs::path& path) { return open_netcdf_source(path, name); });
}

Array StorageCalls::open_npz(const Paths& paths, const std::string& name, const OpenOptions& options) const {
  return open_each(*this, paths, options, [&](const fs::path& path) { return open_npz_source(path, name); });
}

void StorageCalls::begin_open_zarr(const Handler<Array>& handler, const Caller& client, const Paths& locations,
                                   const OpenOptions& options) {
  open_in_background(handler, [=] { return client->open_zarr(locations, options); });
}

void StorageCalls::begin_open(const Handler<Array>& handler, const Caller& client, OpenByName open, const Paths& paths,
                              const std::string& name, const OpenOptions& options) {
  open_in_background(handler, [=] { return std::invoke(open, *client, paths, name, options); });
}

}  // namespace shoal::detail
