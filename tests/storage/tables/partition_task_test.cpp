// The way of a partition to and from a GPU, on a machine that needs none.
#include "storage/tables/find_files.hpp"
#include "storage/tables/parquet_folder.hpp"
#include "storage/tables/parquet_read.hpp"
#include "storage/tables/parquet_write.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/pretended_gpu.hpp"
#include "tests/support/shell.hpp"

#include <algorithm>

namespace shoal::test {
namespace {

constexpr std::int64_t rows = 3;

class Chunks {
 public:
  Bytes take(std::size_t size_bytes) {
    return Bytes(gpu.addresses).subspan(std::exchange(used_, used_ + size_bytes), size_bytes);
  }
  template <class T>
  Bytes put(const std::vector<T>& values) {
    std::ranges::copy(std::as_bytes(std::span(values)), &gpu.memory[used_]);
    return take(values.size() * sizeof(T));
  }
  template <class T>
  std::vector<T> get(Bytes chunk) const {
    std::vector<T> values(chunk.size() / sizeof(T));
    std::memcpy(values.data(), &gpu.memory[chunk.data() - gpu.addresses.data()], chunk.size());
    return values;
  }

  PretendedGpu gpu{1024};

 private:
  std::size_t used_ = 0;
};

TEST_CASE("columns pass from a GPU into a Parquet file, and back") {
  const TempFolder temporary;
  const std::array paths{temporary.path() / "table"};
  const std::vector<std::int64_t> numbers{7, 0, -9};
  const std::vector<std::uint8_t> is_valid{1, 0, 1};
  Chunks chunks;

  NewParquetFolder folder(paths[0], {}, false, 1);
  const std::array columns{WrittenColumn{"number", {.dtype = DType::int64}, true},
                           WrittenColumn{"text", {.kind = ColumnKind::string, .dtype = DType::int32}, false}};
  Routine write{"to_parquet", DType::int64, folder.texts()};
  write.texts.insert(write.texts.end(), {"snappy", describe_columns(columns)});
  const std::array inputs{chunks.put(numbers), chunks.put(is_valid), chunks.put<std::int32_t>({3, -1, 1}),
                          chunks.put<std::int64_t>({0, 1, 2, 3, 4}), chunks.put<char>({'a', 'b', 'c', 'd'})};
  write_parquet_part(chunks.gpu, {write, Words{0, 1, rows, rows}, inputs, {}});
  folder.commit();

  const auto found = find_files(paths, {});
  const auto footer = read_parquet_footer(found.files[0], {});
  const auto rows_of = [&](std::size_t index) {
    const auto& column = footer.columns[index];
    return ParquetRows{found.files[0], column.field.name, {{column.leaf, column.chunks[0], 0, rows}}};
  };
  const auto read = [&](std::size_t index, Bytes values, std::span<const Bytes> validity) {
    const auto& type = columns[index].type;
    Words arguments{rows, 1, static_cast<std::int64_t>(type.dtype), type.kind == ColumnKind::string,
                    std::ssize(validity)};
    std::ranges::copy(encode(rows_of(index)), std::back_inserter(arguments));
    read_partition(chunks.gpu, {{"read_parquet", DType::uint8, found.stores}, arguments, {}, values, validity},
                   decode_parquet_rows);
  };

  const auto values = chunks.take(rows * sizeof numbers[0]);
  const std::array validity{chunks.take(rows)};
  read(0, values, validity);
  CHECK(chunks.get<std::int64_t>(values) == numbers);
  CHECK(chunks.get<std::uint8_t>(validity[0]) == is_valid);

  const auto codes = chunks.take(rows * sizeof(std::int32_t));
  read(1, codes, {});
  const auto [sorted, places] = read_parquet_strings(rows_of(1), false);
  std::string texts;
  for (const auto code : chunks.get<std::int32_t>(codes)) texts += code == 0 ? "-" : sorted[places.at(code - 1)];
  CHECK(texts == "d-b");
}

}  // namespace
}  // namespace shoal::test
