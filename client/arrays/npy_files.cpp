// The client reads and writes only a file's header. The workers do the rest, each its own chunks.
#include "array/api/blocks.hpp"
#include "client/arrays/computation.hpp"
#include "client/arrays/stored_grid.hpp"
#include "client/calling.hpp"
#include "comm/background.hpp"
#include "core/os/replacement_file.hpp"
#include "storage/npy/file_region.hpp"
#include "storage/npy/npy_header.hpp"

#include <fcntl.h>

#include <algorithm>

namespace shoal {
namespace {

namespace fs = std::filesystem;

std::pair<NpyHeader, FileStamp> read_header(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string start(max_npy_header_bytes, '\0');
  const auto count = file ? pread(file.get(), start.data(), start.size(), 0) : -1;
  if (count < 0) fail(Errc::io, "cannot read {}: {}", path.string(), errno_text());
  try {
    const auto header = parse_npy_header(std::string_view(start).substr(0, count));
    const auto stamp = FileStamp::of(file.get());
    const auto needed = header.data_offset + product(header.shape) * item_bytes(header.dtype);
    if (stamp.size_bytes < needed) {
      fail(Errc::invalid_argument, "it is truncated: shape {} needs {} bytes, and it has {}", to_string(header.shape),
           needed, stamp.size_bytes);
    }
    return {header, stamp};
  } catch (const Error& error) {
    fail(error.code(), "cannot read {}: {}", path.string(), error.what());
  }
}

Box whole_box(const Dims& shape) { return {Dims(shape.size()), shape}; }

Array open_file(const fs::path& given, const ArrayOptions& options) {
  const auto [header, stamp] = read_header(given);
  const auto path = fs::absolute(given);
  // A file in Fortran order holds the transpose in row-major order.
  auto stored_shape = header.shape;
  if (header.fortran_order) std::ranges::reverse(stored_shape);
  auto grid = make_grid(stored_shape, Shape(row_lengths(stored_shape, automatic_chunk_elements)));
  if (!std::holds_alternative<std::monostate>(detail::Access::lengths(options.chunks))) {
    grid = make_grid(header.shape, options.chunks);
    if (header.fortran_order) std::ranges::reverse(grid);
  }
  const FileRegion whole{header.data_offset, header.big_endian, stamp, stored_shape, whole_box(stored_shape)};
  const auto stored = array_of(blocks(Routine{"open_npy", header.dtype, {path.string(), path.string()}}, header.dtype,
                                      grid, {}, ReplayKey("open_npy", encode(whole)),
                                      [whole, size = item_bytes(header.dtype)](std::int64_t, const Box& box) {
                                        auto region = whole;
                                        region.box = box;
                                        return expr::BlockTask{{}, encode(region), 4 * product(box.shape) * size};
                                      }));
  return (header.fortran_order ? stored.T() : stored).astype(options.dtype.value_or(header.dtype));
}

void write_file(const Client& client, const Array& array, const fs::path& path, const ComputeOptions& options,
                const std::stop_token& stop) {
  const auto& input = expression_of(array);
  const auto header = format_npy_header(input->dtype, input->shape());
  std::error_code absent;
  const auto old = fs::status(path, absent);
  if (fs::exists(old) && access(path.c_str(), W_OK) != 0)
    fail(Errc::io, "cannot write {}: {}", path.string(), errno_text());
  ReplacementFile file(path, fs::exists(old) ? 0600 : 0666);
  file.write(header);

  // An empty chunk for each that is written.
  const Grid receipts{Cuts(Dims(chunk_count(input->grid) + 1))};
  const FileRegion whole{.data_offset = std::ssize(header), .shape = input->shape(), .box = whole_box(input->shape())};
  const auto writes =
      blocks(Routine{"to_npy", input->dtype, {file.path().string(), path.string()}}, DType::uint8, receipts, {input},
             ReplayKey("to_npy", encode(whole)), [whole, grid = input->grid](std::int64_t chunk, const Box&) {
               auto region = whole;
               region.box = chunk_box(grid, chunk);
               return expr::BlockTask{{{0, chunk}}, encode(region), product(region.box.shape)};
             });
  wait_for_call<Computation>(
      client, stop, as_it_is, Arrays{array_of(writes)}, Arrays{},
      ComputeOptions{.progress = options.progress, .timeout = options.timeout, .priority = options.priority});
  if (fs::exists(old)) fs::permissions(file.path(), old.permissions(), absent);
  file.commit();
}

}  // namespace

Array Client::open_npy(const fs::path& path, const ArrayOptions& options) const {
  detail::Connection::of(*this);
  return open_file(path, options);
}

void Client::begin_open_npy(const detail::Handler<Array>& handler, const Client& client, const fs::path& path,
                            const ArrayOptions& options) {
  complete_in_background(handler, [=](const std::stop_token&) { return client.open_npy(path, options); });
}

void Client::to_npy(const Array& array, const fs::path& path, const ComputeOptions& options) const {
  write_file(*this, array, path, options, {});
}

void Client::begin_to_npy(const detail::Handler<>& handler, const Client& client, const Array& array,
                          const fs::path& path, const ComputeOptions& options) {
  complete_in_background(handler, [=](const std::stop_token& stop) { write_file(client, array, path, options, stop); });
}

}  // namespace shoal
