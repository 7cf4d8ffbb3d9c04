// mma and wmma.mma. Except for f64, PTX leaves the order and the rounding of the sums open. Here the terms are added in
// double, and rounded to nearest once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <ktest/sim/instructions/tensor/fragments.hpp>

namespace ktest::detail::sim::instructions::tensor {

/// Stored in the instruction's immediate.
struct alignas(8) product_form {
  std::uint8_t shape_index;
  element d, a, b, c;
  bool a_is_by_rows;
  bool b_is_by_columns;

  [[nodiscard]] constexpr fragment of(role part, element type) const { return {shapes[shape_index], part, type}; }
};

class matrix {
 public:
  /// Reads a fragment whose registers begin at operand `first`.
  matrix(const step& now, int first, const fragment& held, bool runs_along_k = true) : stride_(held.extent().inner) {
    const layout place(held, runs_along_k);
    for (int index = 0; index < held.count(); ++index) {
      for (int lane = 0; lane < warp_size; ++lane) {
        const position at = place(lane, index);
        values_[at.outer * stride_ + at.inner] = value_of(held.type, held.bits_of(first, lane, index).value(now));
      }
    }
  }

  [[nodiscard]] const double* operator[](int outer) const { return values_ + outer * stride_; }

 private:
  double values_[warp_size * most_elements];
  std::ptrdiff_t stride_;
};

/// `start` plus the products of `count` pairs, as bits of the result's type.
[[nodiscard]] inline std::uint64_t accumulate(const modes& mode, element type, double start, const double* a,
                                              const double* b, int count) {
  if (type == element::f64) {
    const float_arithmetic arithmetic{formats::f64, mode.round};
    auto bits = bits_as<std::uint64_t>(start);
    for (int k = 0; k < count; ++k) {
      bits = arithmetic.multiply_add(bits_as<std::uint64_t>(a[k]), bits_as<std::uint64_t>(b[k]), bits);
    }
    return bits;
  }
  double total = start;
  for (int k = 0; k < count; ++k) total += a[k] * b[k];
  if (type != element::s32) return from_double(*facts_of(type).format, total);
  const auto exact = static_cast<std::int64_t>(total);
  return static_cast<std::uint64_t>(mode.saturate ? integer_format{32, true}.clamp(exact) : exact);
}

/// The operands of a product: the registers of D, then those of A, B and C.
struct product_operands {
  product_form form;
  fragment d = form.of(role::accumulator, form.d);
  fragment a = form.of(role::a, form.a);
  fragment b = form.of(role::b, form.b);
  fragment c = form.of(role::accumulator, form.c);
  int first_of_a = d.registers();
  int first_of_b = first_of_a + a.registers();
  int first_of_c = first_of_b + b.registers();

  /// The `outer` index in B of the column that an element of D needs.
  [[nodiscard]] int column_of_b(position in_d) const { return (in_d.outer & -d.size.m) + in_d.inner; }
};

/// An element of D depends on an element of C, a column of B and a row of A.
__attribute__((cold, noinline)) inline void announce_product(const step& now, const product_operands& all) {
  constexpr int first_row = 0;
  constexpr int first_column = 32;
  const auto set_of_c = [&](position at) { return 64 + at.outer * all.d.size.n + at.inner; };
  std::vector<events::register_flow::element> sources;
  std::vector<events::register_flow::element> results;
  const layout in_a(all.a, all.form.a_is_by_rows), in_b(all.b, all.form.b_is_by_columns), in_c(all.c), in_d(all.d);
  for (int index = 0; index < most_elements; ++index) {
    for (int lane = 0; lane < warp_size; ++lane) {
      if (index < all.a.count())
        sources.push_back({all.a.bits_of(all.first_of_a, lane, index), {first_row + in_a(lane, index).outer}});
      if (index < all.b.count())
        sources.push_back({all.b.bits_of(all.first_of_b, lane, index), {first_column + in_b(lane, index).outer}});
      if (index >= all.d.count()) continue;
      sources.push_back({all.c.bits_of(all.first_of_c, lane, index), {set_of_c(in_c(lane, index))}});
      const position at = in_d(lane, index);
      results.push_back(
          {all.d.bits_of(0, lane, index), {set_of_c(at), first_column + all.column_of_b(at), first_row + at.outer}});
    }
  }
  announce(*now.warp->grid, events::register_flow{now, sources, results, false});
}

inline void multiply(step& now) {
  require_whole_warp(now);
  const product_operands all{bits_as<product_form>(now.instruction->immediate)};
  if (now.warp->frame->watchers != 0) announce_product(now, all);
  const matrix a(now, all.first_of_a, all.a, all.form.a_is_by_rows);
  const matrix b(now, all.first_of_b, all.b, all.form.b_is_by_columns);
  const matrix c(now, all.first_of_c, all.c);
  const layout place(all.d);
  for (int lane = 0; lane < warp_size; ++lane) {
    std::uint64_t results[most_elements];
    for (int index = 0; index < all.d.count(); ++index) {
      const position at = place(lane, index);
      results[index] =
          accumulate(now.mode(), all.form.d, c[at.outer][at.inner], a[at.outer], b[all.column_of_b(at)], all.d.size.k);
    }
    all.d.fill(now, lane, results);
  }
}

/// Whether products of type `factor` can be accumulated in type `sum`.
[[nodiscard]] constexpr bool accumulates(element sum, element factor) {
  switch (factor) {
    case element::s32:
    case element::f32: return false;
    case element::f64: return sum == element::f64;
    case element::bf16:
    case element::tf32: return sum == element::f32;
    default:
      return facts_of(factor).format == nullptr ? sum == element::s32 : sum == element::f16 || sum == element::f32;
  }
}

inline void decode_product(decoder& form, interface in) {
  take_sync_aligned(form);
  product_form product{};
  product.a_is_by_rows = form.require_one_of({"row", "col"}) == 0;
  product.b_is_by_columns = form.require_one_of({"row", "col"}) == 1;
  product.d = take_element(form);
  product.a = product.b = product.c = take_element(form);
  if (in == interface::wmma && (product.c == element::f16 || product.c == element::f32)) {
    product.a = product.b = element::f16;  // wmma leaves it out of the opcode
  } else {
    product.b = take_element(form);
    product.c = take_element(form);
  }
  const int width = facts_of(product.a).width;
  if (!accumulates(product.d, product.a) || !accumulates(product.c, product.b) || !accumulates(product.c, product.a) ||
      width != facts_of(product.b).width) {
    decoder::refuse("its types do not go together");
  }
  product.shape_index = take_shape(form, in, width);
  const bool has_layouts = in == interface::wmma || product.of(role::a, product.a).products() == 4;
  if (!has_layouts && !(product.a_is_by_rows && product.b_is_by_columns)) decoder::refuse("its shape is only .row.col");
  form.mode.saturate = product.d == element::s32 && form.take("satfinite");
  if (product.d == element::f64 && !form.has("rna")) form.mode.round = form.take_rounding().value_or(form.mode.round);

  const fragment result = product.of(role::accumulator, product.d);
  form.write(0, result.register_type(), result.registers());
  int index = 0;
  for (const fragment& source :
       {product.of(role::a, product.a), product.of(role::b, product.b), product.of(role::accumulator, product.c)}) {
    form.read(++index, source.register_type(), source.registers());
  }
  form.data.kind = dependence::announced;
  form.emit(multiply, control_flow::whole_warp).immediate = bits_as<std::int64_t>(product);
}

}  // namespace ktest::detail::sim::instructions::tensor
