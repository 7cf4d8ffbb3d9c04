// mma and wmma.mma.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <ktest/sim/instructions/tensor/fragments.hpp>
#include <ktest/sim/instructions/tensor/tile_products.hpp>

namespace ktest::detail::sim::instructions::tensor {

/// Stored in the instruction's immediate. The operands are the registers of D, then those of A, B and C.
struct alignas(8) product_form {
  product_types types;
  std::uint8_t shape_index;
  std::uint8_t first_of_a, first_of_b, first_of_c;
  bool a_is_by_rows;
  bool b_is_by_columns;

  [[nodiscard]] const shape& size() const { return shapes[shape_index]; }
  [[nodiscard]] fragment a() const { return {size(), role::a, types.a}; }
  [[nodiscard]] fragment b() const { return {size(), role::b, types.b}; }
  [[nodiscard]] fragment c() const { return {size(), role::accumulator, types.c}; }
  [[nodiscard]] fragment d() const { return {size(), role::accumulator, types.d}; }

  /// The `outer` index in B of the column that an element of D needs.
  [[nodiscard]] int column_of_b(position in_d) const { return (in_d.outer & -size().m) + in_d.inner; }
};

/// An element of D depends on an element of C, a column of B and a row of A.
__attribute__((cold, noinline)) inline void describe_product(const step& now, events::register_flow::sets& flow) {
  const auto form = bits_as<product_form>(now.instruction->immediate);
  constexpr int first_row = 0;
  constexpr int first_column = 32;
  const auto set_of_c = [&](position at) { return 64 + at.outer * form.size().n + at.inner; };
  const fragment a = form.a(), b = form.b(), c = form.c(), d = form.d();
  const layout in_a(a, form.a_is_by_rows), in_b(b, form.b_is_by_columns), in_c(c), in_d(d);
  for (int index = 0; index < most_elements; ++index) {
    for (int lane = 0; lane < warp_size; ++lane) {
      if (index < a.count())
        flow.sources.push_back({a.bits_of(form.first_of_a, lane, index), {first_row + in_a(lane, index).outer}});
      if (index < b.count())
        flow.sources.push_back({b.bits_of(form.first_of_b, lane, index), {first_column + in_b(lane, index).outer}});
      if (index >= d.count()) continue;
      flow.sources.push_back({c.bits_of(form.first_of_c, lane, index), {set_of_c(in_c(lane, index))}});
      const position at = in_d(lane, index);
      flow.results.push_back(
          {d.bits_of(0, lane, index), {set_of_c(at), first_column + form.column_of_b(at), first_row + at.outer}});
    }
  }
}

[[nodiscard]] inline product_form begin_product(const step& now) {
  require_whole_warp(now);
  if (now.warp->frame->watchers != 0) announce(*now.warp->grid, events::register_flow{now, describe_product});
  return bits_as<product_form>(now.instruction->immediate);
}

inline void multiply_by_tiles(step& now) {
  const product_form form = begin_product(now);
  tile_product job;
  job.types = form.types;
  job.in = form.size().in;
  job.architecture = now.warp->grid->device.architecture;
  job.depth = form.size().k * facts_of(form.types.a).width / 128;
  job.saturates = now.mode().saturate;
  job.negation = 0;
  const auto read_strips = [&](const fragment& held, int first, const std::uint32_t*(*matrices)[2]) {
    for (int strip = 0; strip < held.extent().outer / 8; ++strip) {
      for (int step = 0; step < job.depth; ++step)
        matrices[strip][step] = now.cells<std::uint32_t>(first + held.register_of(strip, step, job.depth));
    }
    return held.extent().outer / 8;
  };
  const bool is_transposed = form.d().is_transposed();
  const int strips_of_a = read_strips(form.a(), form.first_of_a, is_transposed ? job.columns : job.rows);
  const int strips_of_b = read_strips(form.b(), form.first_of_b, is_transposed ? job.rows : job.columns);
  job.row_strips = is_transposed ? strips_of_b : strips_of_a;
  job.column_strips = is_transposed ? strips_of_a : strips_of_b;
  for (int index = 0; index < form.first_of_a; ++index) job.d[index] = now.cells<std::uint32_t>(index);
  for (int index = form.first_of_c; index < now.instruction->operand_count; ++index)
    job.c[index - form.first_of_c] = now.cells<std::uint32_t>(index);
  multiply_tiles(job);
}

/// A fragment of f64, or of the four products of m8n8k4.
class matrix {
 public:
  /// Reads a fragment whose registers begin at operand `first`.
  matrix(const step& now, int first, const fragment& held, bool runs_along_k = true) : stride_(held.extent().inner) {
    const layout place(held, runs_along_k);
    for (int index = 0; index < held.count(); ++index) {
      for (int lane = 0; lane < warp_size; ++lane) {
        const position at = place(lane, index);
        values_[at.outer * stride_ + at.inner] =
            to_double(*facts_of(held.type).format, held.bits_of(first, lane, index).value(now));
      }
    }
  }

  [[nodiscard]] const double* operator[](int outer) const { return values_ + outer * stride_; }

 private:
  double values_[256];
  std::ptrdiff_t stride_;
};

[[nodiscard]] inline std::uint64_t add_doubles(rounding round, double start, const double* a, const double* b, int k) {
  const float_arithmetic arithmetic{formats::f64, round};
  auto bits = bits_as<std::uint64_t>(start);
  for (int index = 0; index < k; ++index)
    bits = arithmetic.multiply_add(bits_as<std::uint64_t>(a[index]), bits_as<std::uint64_t>(b[index]), bits);
  return bits;
}

/// Only Turing's tensor cores have m8n8k4 on f16. For later ones ptxas adds the products in f32, and then C.
[[nodiscard]] inline std::uint64_t add_four_halves(unsigned architecture, product_types types, double start,
                                                   const double* a, const double* b) {
  const auto single = [](double value) { return static_cast<float>(value); };
  float sum = types.c == element::f16 && types.d == element::f16 ? -0.0F : 0.0F;  // ptxas starts with a plain product
  if (architecture >= 80) {
    for (int index = 0; index < 4; ++index) sum += single(a[index] * b[index]);
    sum += single(start);
  } else {
    factor_strip row;
    factor_strip column;
    for (int index = 0; index < 4; index += 2) {
      row.set(index / 2 * tile_side, single(a[index]), single(a[index + 1]), -14);
      column.set(index / 2 * tile_side, single(b[index]), single(b[index + 1]), -14);
    }
    sum = tile_block(unit_for(architecture, interface::mma, types, 4), row, column, 0).add_one(0, 0, single(start));
  }
  return from_double(*facts_of(types.d).format, sum);
}

inline void multiply_by_elements(step& now) {
  const product_form form = begin_product(now);
  const matrix a(now, form.first_of_a, form.a(), form.a_is_by_rows);
  const matrix b(now, form.first_of_b, form.b(), form.b_is_by_columns);
  const matrix c(now, form.first_of_c, form.c());
  const fragment d = form.d();
  const layout place(d);
  for (int lane = 0; lane < warp_size; ++lane) {
    std::uint64_t results[most_elements];
    for (int index = 0; index < d.count(); ++index) {
      const position at = place(lane, index);
      const double start = c[at.outer][at.inner];
      const double* const column = b[form.column_of_b(at)];
      results[index] = d.type == element::f64 ? add_doubles(now.mode().round, start, a[at.outer], column, d.size.k)
                                              : add_four_halves(now.warp->grid->device.architecture, form.types, start,
                                                                a[at.outer], column);
    }
    d.fill(now, lane, results);
  }
}

inline void decode_product(decoder& form, interface in) {
  take_sync_aligned(form);
  product_form product{};
  product_types& types = product.types;
  product.a_is_by_rows = form.require_one_of({"row", "col"}) == 0;
  product.b_is_by_columns = form.require_one_of({"row", "col"}) == 1;
  types.d = take_element(form);
  types.a = types.b = types.c = take_element(form);
  if (in == interface::wmma && (types.c == element::f16 || types.c == element::f32)) {
    types.a = types.b = element::f16;  // wmma leaves it out of the opcode
  } else {
    types.b = take_element(form);
    types.c = take_element(form);
  }
  types.require_match();
  product.shape_index = take_shape(form, in, facts_of(types.a).width);
  const bool is_four = product.a().products() == 4;
  if (in == interface::mma && !is_four && !(product.a_is_by_rows && product.b_is_by_columns))
    decoder::refuse("its shape is only .row.col");
  form.mode.saturate = types.d == element::s32 && form.take("satfinite");
  if (types.d == element::f64 && !form.has("rna")) form.mode.round = form.take_rounding().value_or(form.mode.round);

  form.write(0, product.d().register_type(), product.d().registers());
  int index = 0;
  for (const fragment& source : {product.a(), product.b(), product.c()})
    form.read(++index, source.register_type(), source.registers());
  product.first_of_a = static_cast<std::uint8_t>(product.d().registers());
  product.first_of_b = static_cast<std::uint8_t>(product.first_of_a + product.a().registers());
  product.first_of_c = static_cast<std::uint8_t>(product.first_of_b + product.b().registers());
  form.data.kind = dependence::announced;
  form.emit(is_four || types.d == element::f64 ? multiply_by_elements : multiply_by_tiles, control_flow::whole_warp)
      .immediate = bits_as<std::int64_t>(product);
}

}  // namespace ktest::detail::sim::instructions::tensor
