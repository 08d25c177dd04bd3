#include "routines/table.hpp"

#include "routines/bins/bins.hpp"
#include "routines/by_key/by_key.hpp"
#include "routines/fft/fft.hpp"
#include "routines/gather/gather.hpp"
#include "routines/gather/gather_along.hpp"
#include "routines/hash/hash.hpp"
#include "routines/linalg/factors.hpp"
#include "routines/linalg/panels.hpp"
#include "routines/matmul/matmul.hpp"
#include "routines/nonzero/nonzero.hpp"
#include "routines/overlay/overlay.hpp"
#include "routines/partition/partition.hpp"
#include "routines/running_product/running_product.hpp"
#include "routines/scan/scan.hpp"
#include "routines/search/search.hpp"
#include "routines/sort/sort.hpp"
#include "storage/base/box_tasks.hpp"
#include "storage/csv/csv_partition.hpp"
#include "storage/hdf5/hdf5.hpp"
#include "storage/netcdf/netcdf.hpp"
#include "storage/npy/npy_chunks.hpp"
#include "storage/npz/npz.hpp"
#include "storage/tables/parquet_read.hpp"
#include "storage/tables/parquet_write.hpp"
#include "storage/tables/partition_task.hpp"
#include "storage/zarr/zarr.hpp"

#include <algorithm>
#include <array>

namespace shoal {
namespace {

// Only what has passed the routine's check reaches its code.
template <auto check, auto run>
void checked(Device& device, const RoutineCall& call) {
  run(device, check(call));
}

// For a routine whose code serves both devices.
constexpr RoutineRow on_both(std::string_view name, RoutineRow::Entry entry) { return {name, entry, entry}; }

constexpr RoutineRow on_files(std::string_view name, RoutineRow::Entry entry) { return {name, entry, entry, true}; }

template <OpenReader open>
void reading(Device& device, const RoutineCall& call) {
  read_box(device, call, open);
}

template <WritePart write>
void writing(Device& device, const RoutineCall& call) {
  write_box(device, call, write);
}

template <DecodePartition decode>
void decoding(Device& device, const RoutineCall& call) {
  read_partition(device, call, decode);
}

constexpr auto table = std::to_array<RoutineRow>({
    {"cumulative_sum",
     {checked<check_scan, scan_on_cpu>, scan_scratch},
     {checked<check_scan, scan_on_gpu>, scan_scratch}},
    {"histogram",
     {checked<check_bins, bins_on_cpu>, bins_scratch_on_cpu},
     {checked<check_bins, bins_on_gpu>, bins_scratch_on_gpu}},
    {"matmul", {checked<check_matmul, matmul_on_cpu>, matmul_scratch_on_cpu}, {checked<check_matmul, matmul_on_gpu>}},
    on_both("set", {checked<check_overlay, run_overlay>}),
    {"take", {checked<check_gather, gather_on_cpu>}, {checked<check_gather, gather_on_gpu>}},
    on_both("take_along_axis", {checked<check_gather_along, gather_along>}),
    on_both("cumulative_prod", {checked<check_running_product, run_running_product>}),
    on_both("searchsorted", {checked<check_search, run_search>}),
    {"sort", {checked<check_sort, sort_on_cpu>}, {checked<check_sort, sort_on_gpu>, sort_scratch_on_gpu}},
    {"argsort",
     {checked<check_argsort, argsort_on_cpu>, argsort_scratch_on_cpu},
     {checked<check_argsort, argsort_on_gpu>, argsort_scratch_on_gpu}},
    {"nonzero", {checked<check_nonzero, nonzero_on_cpu>}, {checked<check_nonzero, nonzero_on_gpu>, nonzero_scratch}},
    {"by_key", {checked<check_by_key, by_key_on_cpu>}, {checked<check_by_key, by_key_on_gpu>, by_key_scratch_on_gpu}},
    {"partition",
     {checked<check_partition, partition_on_cpu>, partition_scratch_on_cpu},
     {checked<check_partition, partition_on_gpu>, partition_scratch_on_gpu}},
    {"hash_build", {checked<check_hash_build, hash_build_on_cpu>}, {checked<check_hash_build, hash_build_on_gpu>}},
    {"hash_find", {checked<check_hash_find, hash_find_on_cpu>}, {checked<check_hash_find, hash_find_on_gpu>}},
    {"fft", {checked<check_fft, fft_on_cpu>}, {checked<check_fft, fft_on_gpu>, fft_scratch_on_gpu}},
    on_both("cholesky", {run_cholesky, panel_scratch}),
    on_both("cholesky_update", {run_cholesky_update}),
    on_both("lu", {run_lu, panel_scratch}),
    on_both("substitute", {run_substitute, substitute_scratch}),
    on_both("qr", {run_qr, factor_scratch}),
    on_both("svd", {run_svd, factor_scratch}),
    on_both("eigh", {run_eigh, factor_scratch}),
    on_both("eig", {run_eig, factor_scratch}),
    {.name = "open_npy",
     .cpu = {checked<check_npy_read, read_npy_on_cpu>},
     .cuda = {checked<check_npy_read, read_npy_on_gpu>},
     .uses_files = true},
    {.name = "to_npy",
     .cpu = {checked<check_npy_write, write_npy_on_cpu>},
     .cuda = {checked<check_npy_write, write_npy_on_gpu>},
     .uses_files = true},
    on_files("open_zarr", {reading<open_zarr_reader>}),
    on_files("to_zarr", {writing<write_zarr_part>}),
    on_files("open_hdf5", {reading<open_hdf5_reader>}),
    on_files("open_netcdf", {reading<open_netcdf_reader>}),
    on_files("open_npz", {reading<open_npz_reader>}),
    on_files("read_csv", {decoding<decode_csv>}),
    on_files("read_parquet", {decoding<decode_parquet_rows>}),
    on_files("to_parquet", {write_parquet_part}),
});

}  // namespace

const RoutineRow& find_routine(std::string_view name) {
  const auto* row = std::ranges::find(table, name, &RoutineRow::name);
  if (row == table.end()) fail(Errc::invalid_argument, "malformed task: there is no routine {:?}", name);
  return *row;
}

void run_routine(Device& device, const RoutineCall& call) {
  const auto& row = find_routine(call.routine.name);
  const bool writes_nothing = call.output.empty() && std::ranges::all_of(call.extra_outputs, &Bytes::empty);
  if (writes_nothing && !row.uses_files) return;
  const auto& entry = row.on(device.info().kind);
  // If sizing the scratch threw, the worker has reserved none, and this throws the cause.
  require_of_call(entry.scratch_bytes == nullptr ||
                  entry.scratch_bytes(call.routine, call.arguments) <= std::ssize(call.scratch));
  entry.run(device, call);
}

}  // namespace shoal
