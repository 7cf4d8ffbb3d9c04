// The matrix product that mma, wmma and wgmma share, a tile of 8 by 8 sums at a time.
//
// A register of A or B holds 8 rows of 16 bytes along k, row by row, which PTX calls a core matrix. A tile of the
// accumulator is two registers, for the even and the odd columns, or one of f16 pairs.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ktest/sim/instructions/tensor/elements.hpp>
#include <ktest/sim/model/processor.hpp>
#include <ktest/sim/numeric/native.hpp>
#include <ktest/sim/numeric/tensor_core.hpp>

namespace ktest::detail::sim::instructions::tensor {

/// Before sm_120, ptxas turns mma on fp8 into two on f16, which start from zero, and then adds C.
[[nodiscard]] inline bool widens_fp8(unsigned architecture, interface in, product_types types) {
  return is_fp8(types.a) && in == interface::mma && architecture < 120;
}

[[nodiscard]] inline tensor_unit unit_for(unsigned architecture, interface in, product_types types, int k) {
  const int extra_bit = architecture >= 90 ? 1 : 0;
  const bool is_half = types.c == element::f16 && types.d == element::f16;
  tensor_unit made{8 << extra_bit, 24 + extra_bit, (is_half ? -20 : -132) - extra_bit, is_half};
  if (types.a == element::tf32) made.block = in == interface::wmma ? 4 : made.block / 2;
  if (is_fp8(types.a)) made.block = widens_fp8(architecture, in, types) ? k / 2 : 32;
  if (is_fp8(types.a) && in == interface::wgmma) {
    made.kept_bits = 13;
    if (!is_half) made.fraction_bits = 13;
  }
  made.block = std::min(made.block, k);
  return made;
}

struct tile_product {
  static constexpr int most_row_strips = 4;
  static constexpr int most_column_strips = 32;
  static constexpr int most_tiles = 64;

  product_types types;  // `a` is that of the rows
  interface in;
  unsigned architecture;
  int row_strips;
  int column_strips;
  int depth;  // in core matrices: 1 or 2
  bool saturates;
  std::uint32_t negation;  // the sign bits of a word of the rows, if the products are negated

  const std::uint32_t* rows[most_row_strips][2];
  const std::uint32_t* columns[most_column_strips][2];
  // Tiles are counted down the columns. `c[0]` is null if nothing is added to the products.
  const std::uint32_t* c[2 * most_tiles];
  std::uint32_t* d[2 * most_tiles];

  [[nodiscard]] int k() const { return depth * 128 / facts_of(types.a).width; }
  [[nodiscard]] bool widens() const { return widens_fp8(architecture, in, types); }
};

namespace tiles {

using std::uint32_t;

/// Reorders a core matrix so that the first words of all 8 rows come first.
KTEST_DETAIL_INLINE void transpose(const uint32_t* __restrict words, uint32_t (&__restrict result)[warp_size]) {
#pragma GCC unroll 1
  for (std::ptrdiff_t row = 0; row < tile_side; ++row) {
    result[row] = words[4 * row];
    result[tile_side + row] = words[4 * row + 1];
    result[2 * tile_side + row] = words[4 * row + 2];
    result[3 * tile_side + row] = words[4 * row + 3];
  }
}

/// The first two elements of each word of fp8 come before all others, which makes them one block if the unit `widens`.
KTEST_DETAIL_INLINE void read_strip(const tile_product& job, const uint32_t* const (&matrices)[2], element type,
                                    uint32_t negation, factor_strip& __restrict strip) {
  for (int step = 0; step < job.depth; ++step) {
    alignas(32) uint32_t words[warp_size];
    transpose(matrices[step], words);
    for (uint32_t& each : words) each ^= negation;
    if (type == element::tf32) {
      const auto value = [&](int index) { return bits_as<float>(words[index] & ~0x1FFFU); };
      for (int index = 0; index < 16; ++index) strip.set(16 * step + index, value(index), value(16 + index), -126);
      continue;
    }
    const narrow_format format(*facts_of(type).format);
    const int least = job.widens() ? -14 : 1 - format.bias;
    for (int shift = 32 - format.width, first = step * warp_size; shift > 0; shift -= 2 * format.width) {
      for (int index = 0; index < warp_size; ++index) {
        strip.set(first + index, format.widen_top(words[index] << shift),
                  format.widen_top(words[index] << (shift - format.width)), least);
      }
      first += job.depth * warp_size;
    }
  }
}

/// A tile of f32 or s32, or of f16 that is widened to f32.
union alignas(32) tile {
  uint32_t words[tile_size];
  float sums[tile_size];
};

KTEST_DETAIL_INLINE void read_tile(const tile_product& job, std::ptrdiff_t index, tile& __restrict result) {
  if (job.c[0] == nullptr) {
    result = {};
  } else if (job.types.c == element::f16) {
    const uint32_t* const pairs = job.c[index];
    for (std::ptrdiff_t lane = 0; lane < warp_size; ++lane) {
      result.sums[2 * lane] = narrow_formats::f16.widen_top(pairs[lane] << 16);
      result.sums[2 * lane + 1] = narrow_formats::f16.widen_top(pairs[lane]);
    }
  } else {
    const uint32_t* const even = job.c[2 * index];
    const uint32_t* const odd = job.c[2 * index + 1];
    for (std::ptrdiff_t lane = 0; lane < warp_size; ++lane) {
      result.words[2 * lane] = even[lane];
      result.words[2 * lane + 1] = odd[lane];
    }
  }
}

KTEST_DETAIL_INLINE void write_tile(const tile_product& job, std::ptrdiff_t index, const tile& result) {
  alignas(32) uint32_t even[warp_size];
  alignas(32) uint32_t odd[warp_size];
  for (std::ptrdiff_t lane = 0; lane < warp_size; ++lane) {
    even[lane] = result.words[2 * lane];
    odd[lane] = result.words[2 * lane + 1];
  }
  if (job.types.d != element::f16) {
    copy_lanes<uint32_t>(job.d[2 * index], even);
    return copy_lanes<uint32_t>(job.d[2 * index + 1], odd);
  }
  for (int lane = 0; lane < warp_size; ++lane) {
    even[lane] = narrow_formats::f16.narrow(bits_as<float>(even[lane])) |
                 narrow_formats::f16.narrow(bits_as<float>(odd[lane])) << 16;
  }
  copy_lanes<uint32_t>(job.d[index], even);
}

KTEST_DETAIL_INLINE void multiply_floats(const tile_product& job, tile* all) {
  const tensor_unit unit = unit_for(job.architecture, job.in, job.types, job.k());
  const int pairs = job.k() / 2;
  const bool adds_last = job.widens();
  // The strips of the rows come first. The last place serves for each strip of columns in turn.
  factor_strip strips[tile_product::most_row_strips + 1];
  for (int strip = 0; strip < job.row_strips + job.column_strips; ++strip) {
    const int column = strip - job.row_strips;
    read_strip(job, column < 0 ? job.rows[strip] : job.columns[column], column < 0 ? job.types.a : job.types.b,
               column < 0 ? job.negation : 0, strips[column < 0 ? strip : job.row_strips]);
    for (int row = 0; column >= 0 && row < job.row_strips; ++row, ++all) {
      tile products;
      if (adds_last) products = {};
      for (int pair = 0; pair < pairs; pair += unit.block / 2)
        tile_block(unit, strips[row], strips[job.row_strips], pair).add_to(adds_last ? products.sums : all->sums);
      if (!adds_last) continue;
      for (int index = 0; index < tile_size; ++index)
        all->sums[index] = native::add::apply<float, false>(products.sums[index], all->sums[index]);
    }
  }
}

/// For each value of k, the elements of 8 rows. A word of b1 counts as one element.
struct integer_strip {
  alignas(32) std::int32_t values[64 * tile_side];
  int count = 0;

  KTEST_DETAIL_INLINE void read(const tile_product& job, const uint32_t* const (&matrices)[2], element type) {
    const int width = type == element::b1 ? 32 : facts_of(type).width;
    const uint32_t mask = type == element::s4 || type == element::s8 ? ~0U : ~0U >> (32 - width);
    count = 0;
    for (int step = 0; step < job.depth; ++step) {
      alignas(32) uint32_t words[warp_size];
      transpose(matrices[step], words);
      for (int shift = 0; shift < 32; shift += width, count += warp_size) {
        std::int32_t* const next = values + count;
        for (int index = 0; index < warp_size; ++index)
          next[index] = static_cast<std::int32_t>(words[index] << shift) >> (32 - width) & static_cast<int>(mask);
      }
    }
  }
};

KTEST_DETAIL_INLINE void multiply_integers(const tile_product& job, tile* all) {
  integer_strip rows[tile_product::most_row_strips];
  integer_strip columns;
  for (int row = 0; row < job.row_strips; ++row) rows[row].read(job, job.rows[row], job.types.a);
  for (int column = 0; column < job.column_strips; ++column) {
    columns.read(job, job.columns[column], job.types.b);
    for (int row = 0; row < job.row_strips * tile_side; ++row) {
      const std::int32_t* const factors = rows[row / tile_side].values + row % tile_side;
      std::int32_t totals[tile_side] = {};
      for (int k = 0; job.types.a != element::b1 && k < columns.count; k += tile_side) {
        for (int index = 0; index < tile_side; ++index) totals[index] += factors[k] * columns.values[k + index];
      }
      for (int k = 0; job.types.a == element::b1 && k < columns.count; ++k)
        totals[k % tile_side] += count_lanes(static_cast<uint32_t>(factors[k & -tile_side] & columns.values[k]));
      uint32_t* const sums =
          all[column * job.row_strips + row / tile_side].words + std::ptrdiff_t{row % tile_side} * tile_side;
      for (int index = 0; index < tile_side; ++index) {
        const std::int64_t exact = std::int64_t{static_cast<std::int32_t>(sums[index])} + totals[index];
        sums[index] =
            static_cast<uint32_t>(job.saturates ? std::clamp<std::int64_t>(exact, INT32_MIN, INT32_MAX) : exact);
      }
    }
  }
}

/// D is written last, since it may share registers with the others.
KTEST_DETAIL_INLINE void multiply(const tile_product& job) {
  tile all[tile_product::most_tiles];
  const int count = job.row_strips * job.column_strips;
  for (int index = 0; index < count; ++index) read_tile(job, index, all[index]);
  job.types.d == element::s32 ? multiply_integers(job, all) : multiply_floats(job, all);
  for (int index = 0; index < count; ++index) write_tile(job, index, all[index]);
}

}  // namespace tiles

inline void multiply_tiles(const tile_product& job) { fastest<tiles::multiply, const tile_product>()(job); }

}  // namespace ktest::detail::sim::instructions::tensor
