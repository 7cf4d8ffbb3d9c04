// The tutorial's program: a matrix transpose in four steps. Three of its tests are there to fail.
// NOLINTBEGIN(bugprone-narrowing-conversions,bugprone-implicit-widening-*): indices are ints, as in most kernels
#include <ktest/tensor.hpp>
#include <vector>

constexpr int tile_size = 32;

__global__ void transpose_dense(const float* in, float* out, int rows, int columns) {
  const int row = blockIdx.y * tile_size + threadIdx.y;
  const int column = blockIdx.x * tile_size + threadIdx.x;
  if (row < rows && column < columns) out[column * rows + row] = in[row * columns + column];
}

ktest::config tiles_for(int rows, int columns) {
  const auto tiles = [](int size) { return (size + tile_size - 1) / tile_size; };
  return {dim3(tiles(columns), tiles(rows)), dim3(tile_size, tile_size)};
}

std::vector<float> transposed(const std::vector<float>& values, int rows, int columns) {
  std::vector<float> result(values.size());
  for (int i = 0; i < rows * columns; ++i) result[i % columns * rows + i / columns] = values[i];
  return result;
}

KTEST_HOST("a first test") {
  ktest::tensor<float> in({2, 3}, {1, 2, 3, 4, 5, 6}), out({3, 2});
  ktest::launch(transpose_dense, tiles_for(2, 3), in, out, 2, 3);
  KTEST_CHECK_RANGE(out, {1, 4, 2, 5, 3, 6});
}

template <class Launch>
void check_every_shape(Launch launch) {
  for (int rows : ktest::each("rows", ktest::edge_sizes(tile_size))) {
    for (ktest::layout layout : ktest::layouts()) {
      const std::vector<float> values = ktest::normal<float>(rows * 64, 0, 1);
      ktest::tensor<float> in({rows, 64}, values, layout), out({64, rows}, layout);
      launch(in.named("in"), out.named("out"), rows, 64);
      KTEST_CHECK_RANGE(out, transposed(values, rows, 64), ktest::approx());
    }
  }
}

KTEST_HOST("any layout") {
  check_every_shape([](auto& in, auto& out, int rows, int columns) {
    ktest::launch(transpose_dense, tiles_for(rows, columns), in, out, rows, columns);
  });
}

template <bool Waits, int Padding>
__global__ void transpose(const float* in, float* out, int rows, int columns, int in_stride, int out_stride) {
  __shared__ float tile[tile_size][tile_size + Padding];
  const int x = threadIdx.x, y = threadIdx.y;
  const int top = blockIdx.y * tile_size, left = blockIdx.x * tile_size;
  if (top + y < rows && left + x < columns) tile[y][x] = in[(top + y) * in_stride + left + x];
  if (Waits) __syncthreads();
  if (left + y < columns && top + x < rows) out[(left + y) * out_stride + top + x] = tile[x][y];
}

template <bool Waits, int Padding>
void check_tiled() {
  check_every_shape([](auto& in, auto& out, int rows, int columns) {
    ktest::launch(transpose<Waits, Padding>, tiles_for(rows, columns), in, out, rows, columns, in.stride(0),
                  out.stride(0));
  });
}

KTEST_HOST("no barrier") { check_tiled<false, 0>(); }

KTEST_HOST("no padding", ktest::no_bank_conflicts(), ktest::min_coalescing(0.9)) { check_tiled<true, 0>(); }

KTEST_HOST("finished", ktest::no_bank_conflicts(), ktest::min_coalescing(0.9)) { check_tiled<true, 1>(); }

KTEST_EXPECT_PTX("its code", (transpose<true, 1>), ktest::no_spills(), ktest::min_occupancy(1024, 0.5), R"(
  CHECK: st.shared
  CHECK: bar.sync
  CHECK: ld.shared
)");
// NOLINTEND(bugprone-narrowing-conversions,bugprone-implicit-widening-*)
