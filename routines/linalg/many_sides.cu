// A thread holds one right side in its registers, and the triangle lies in shared memory.
#include "routines/base/gpu_launch.hpp"
#include "routines/linalg/many_sides.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for device code
namespace shoal {
namespace {

constexpr int size = max_small_triangle;
constexpr int warp_size = 32;
// Three such blocks fit a multiprocessor, so that one computes while another waits for memory.
constexpr int threads = 128;
// A warp reads and writes sides that are columns in pieces of so many rows.
constexpr int piece_rows = 8;
constexpr int sides_at_once = warp_size / piece_rows;

template <class T>
struct Systems {
  const T* triangle;
  T* b;
  int rows;  // of the triangle, which is padded with the identity
  std::int64_t triangle_pitch, pitch, sides;
};

// Each column is packed from an even row on, so that pairs of elements are aligned.
__host__ __device__ constexpr int packed_at(int row, int column) {
  const int pairs = column / 2;
  return column * size - 2 * pairs * (column - pairs - 1) + row - 2 * pairs;
}

// With the reciprocals of its diagonal.
template <class T>
__device__ void pack_triangle(const Systems<T>& systems, T* packed) {
  const int row = static_cast<int>(threadIdx.x) % size;
  const auto element = [&](int column) {
    return row < systems.rows ? __ldg(systems.triangle + column * systems.triangle_pitch + row) : T(row == column);
  };
  if (threadIdx.x < size) packed[packed_at(row, row)] = 1 / element(row);
#pragma unroll 8
  for (int column = static_cast<int>(threadIdx.x) / size; column < size; column += threads / size) {
    if (column < row) packed[packed_at(row, column)] = element(column);
  }
}

// Between the layout in which neighbouring lanes have neighbouring rows, and that in which each lane has one side.
template <bool to_sides, class T>
__device__ __forceinline__ void exchange(T (&x)[size], T (&buffer)[warp_size][piece_rows + 1], int lane) {
#pragma unroll
  for (int first = 0; first < size; first += piece_rows) {
    const auto cell = [&](bool by_sides, int k) -> T& {
      return by_sides ? buffer[lane][k] : buffer[k * sides_at_once + lane / piece_rows][lane % piece_rows];
    };
#pragma unroll
    for (int k = 0; k < piece_rows; ++k) cell(!to_sides, k) = x[first + k];
    __syncwarp();
#pragma unroll
    for (int k = 0; k < piece_rows; ++k) x[first + k] = cell(to_sides, k);
    __syncwarp();
  }
}

template <class T, bool sides_are_rows>
__global__ __launch_bounds__(threads, 3) void substitute_sides(const Systems<T> systems) {
  __shared__ alignas(16) T packed[packed_at(size, size - 1)];
  __shared__ T buffers[threads / warp_size][warp_size][piece_rows + 1];
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const auto first_side = std::int64_t{blockIdx.x} * threads + threadIdx.x - lane;
  // Visits the elements of b that this thread moves.
  const auto for_each_element = [&](const auto& visit) {
    auto side = first_side + (sides_are_rows ? lane : lane / piece_rows);
    int first_row = sides_are_rows ? 0 : lane % piece_rows;
    // Otherwise the addresses of the loads would be kept for the stores, and push the unknowns out of the registers.
    asm volatile("" : "+l"(side), "+r"(first_row));
#pragma unroll
    for (int k = 0; k < (sides_are_rows ? 1 : piece_rows); ++k, side += sides_at_once) {
      if (side >= systems.sides) break;
      T* element = systems.b + (sides_are_rows ? side : side * systems.pitch + first_row);
#pragma unroll
      for (int row = 0; row < size; row += sides_are_rows ? 1 : piece_rows) {
        if (first_row + row < systems.rows) visit(row + k, *element);
        element += sides_are_rows ? systems.pitch : piece_rows;
      }
    }
  };

  T x[size]{};
  pack_triangle(systems, packed);
  for_each_element([&](int k, const T& element) { x[k] = element; });
  __syncthreads();
  if (!sides_are_rows) exchange<true>(x, buffers[threadIdx.x / warp_size], lane);
#pragma unroll
  for (int column = 0; column < size; ++column) {
    x[column] *= packed[packed_at(column, column)];
#pragma unroll
    for (int row = 0; row < size; ++row) {
      if (row > column) x[row] = fma(-packed[packed_at(row, column)], x[column], x[row]);
    }
    __syncwarp();  // keeps the loads of later columns from being started early, for the same reason
  }
  if (!sides_are_rows) exchange<false>(x, buffers[threadIdx.x / warp_size], lane);
  for_each_element([&](int k, T& element) { element = x[k]; });
}

template <class T>
void launch(Device& device, Matrices triangle, Matrices b, bool sides_are_rows) {
  const Systems<T> systems{reinterpret_cast<const T*>(triangle.data),
                           reinterpret_cast<T*>(b.data),
                           static_cast<int>(triangle.rows),
                           triangle.pitch,
                           b.pitch,
                           sides_are_rows ? b.rows : b.columns};
  const auto kernel = sides_are_rows ? substitute_sides<T, true> : substitute_sides<T, false>;
  launch_kernel(device, reinterpret_cast<const void*>(kernel), (systems.sides - 1) / threads + 1, &systems, threads);
}

}  // namespace

void substitute_many(Device& device, Matrices triangle, Matrices b, bool sides_are_rows) {
  (b.dtype == DType::float32 ? launch<float> : launch<double>)(device, triangle, b, sides_are_rows);
}

}  // namespace shoal
// NOLINTEND(modernize-avoid-c-arrays)
