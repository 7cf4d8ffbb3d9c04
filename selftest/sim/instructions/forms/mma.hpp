// mma, against a plain product of the matrices that PTX says the registers hold.
#pragma once

#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "../tensor_model.hpp"
#include "floating.hpp"
#include "form_list.hpp"

namespace instructions {

inline constexpr type u4{"u4", type::kind::natural, 4};
inline constexpr type s4{"s4", type::kind::integer, 4};

struct matrix_shape {
  int m, n, k;

  [[nodiscard]] std::string name() const {
    return ".m" + std::to_string(m) + "n" + std::to_string(n) + "k" + std::to_string(k);
  }
};

/// PTX leaves the order and the rounding of sums open, so floating-point elements are whole numbers too small for any
/// sum to be rounded. A form's `model` takes any values.
inline type in_register_of(const product_types& types, const type& of, bool is_factor) {
  const type filled = of.packed(of.name, std::max(32 / of.width, 1));
  if (!of.is_floating()) return filled;
  if (types.a.width == 8 || types.c.width == 16 || types.d.width == 16) return filled.below(is_factor ? 6 : 64);
  return filled.below(is_factor ? 128 : 1 << 16);
}

inline promise promise_for_sum(const type& of, number sum, bool saturates) {
  if (of.is_floating()) return sum == 0 ? either_zero() : exactly(sum);
  return saturates ? of.clamp(static_cast<whole>(sum)) : static_cast<whole>(sum);
}

/// A tensor core has one NaN.
inline promise promise_of_model(const dot_product& terms) {
  const number sum = terms.result();
  return std::isnan(sum) ? promise(whole{terms.types.d.mask() >> 1}) : exactly(sum);
}

inline std::string vector_of(const std::string& prefix, std::size_t first, std::size_t count) {
  return "{" + registers(prefix, first, count) + "}";
}

using cell = std::pair<int, int>;  // row and column
using cell_of_element = std::function<cell(int lane, int index)>;

/// A matrix in the registers of a warp.
struct spread {
  type in_register;
  int elements;  // in each lane
  cell_of_element cell_of;

  [[nodiscard]] std::size_t register_count() const { return elements / in_register.count; }

  [[nodiscard]] std::map<cell, number> gather(const word* first, std::size_t stride) const {
    std::map<cell, number> cells;
    for (int lane = 0; lane < 32; ++lane) {
      for (int index = 0; index < elements; ++index) {
        const word bits = first[lane * stride + index / in_register.count];
        cells[cell_of(lane, index)] = factor_of(in_register, in_register.element(bits, index % in_register.count));
      }
    }
    return cells;
  }
};

/// `b_beside` gives what to add to a row of B, for a row of A.
inline void add_product(
    form_list& list, int sm, const std::string& text, const product_types& types, int k, const spread& d,
    const std::array<spread, 3>& sources, const std::function<int(int)>& b_beside = [](int) { return 0; }) {
  std::vector<type> operands;
  for (const spread& each : sources) operands.insert(operands.end(), each.register_count(), each.in_register);
  using instruction = dot_product::instruction;
  const instruction by = has(text, "wmma.")     ? instruction::wmma
                         : has(text, ".m8n8k4") ? instruction::four_products
                                                : instruction::mma;
  const auto promises_from = [=, stride = operands.size()](const word* words, int architecture,
                                                           const std::function<promise(const dot_product&)>& sum_of) {
    const auto a = sources[0].gather(words, stride);
    const auto b = sources[1].gather(words + sources[0].register_count(), stride);
    const auto c = sources[2].gather(words + stride - sources[2].register_count(), stride);
    std::vector<promise> promises;
    for (int index = 0; index < 32 * d.elements; ++index) {
      const auto [row, column] = d.cell_of(index / d.elements, index % d.elements);
      dot_product terms{architecture, by, types, {}, {}, c.at({row, column})};
      for (int term = 0; term < k; ++term) {
        terms.a.push_back(a.at({row, term}));
        terms.b.push_back(b.at({b_beside(row) + term, column}));
      }
      promises.push_back(sum_of(terms));
    }
    return promises;
  };
  const auto exact_sum = [=](const dot_product& terms) {
    const number sum = std::inner_product(terms.a.begin(), terms.a.end(), terms.b.begin(), terms.c);
    return promise_for_sum(types.d, sum, has(text, ".satfinite"));
  };
  form made{text, std::vector(d.register_count(), d.in_register.below(0)), operands,
            [=](const word* words) { return promises_from(words, 0, exact_sum); }, 32};
  made.first_accumulator = operands.size() - sources[2].register_count();
  if (types.d.is_floating() && types.d.width <= 32)
    made.model = [=](const word* words, int architecture) {
      return promises_from(words, architecture, promise_of_model);
    };
  list.add(sm, made);
}

inline std::string mma_text(const std::string& modifiers, const product_types& types, const spread& d,
                            const std::array<spread, 3>& sources) {
  std::string text = "mma.sync.aligned" + modifiers + types.d + types.a + types.b + types.c;
  text += " " + vector_of("d", 0, d.register_count());
  std::size_t first = 0;
  for (const spread& each : sources) {
    text += ", " + vector_of("a", first, each.register_count());
    first += each.register_count();
  }
  return text;
}

inline void add_mma(form_list& list, int sm, matrix_shape shape, const product_types& types,
                    const std::string& extra = "") {
  const int each = std::max(32 / types.a.width, 1);
  const auto in_a = [=](int lane, int index) -> cell {
    if (shape.m == 8) return {lane / 4, lane % 4 * each + index};
    return {lane / 4 + (index % (2 * each) < each ? 0 : 8),
            index / (2 * each) * 4 * each + lane % 4 * each + index % each};
  };
  const auto in_b = [=](int lane, int index) {
    return cell{index / each * 4 * each + lane % 4 * each + index % each, lane / 4};
  };
  const auto in_c = [](int lane, int index) { return cell{lane / 4 + (index < 2 ? 0 : 8), lane % 4 * 2 + index % 2}; };
  const spread d{in_register_of(types, types.d, false), shape.m / 4, in_c};
  const std::array<spread, 3> sources{{{in_register_of(types, types.a, true), shape.m * shape.k / 32, in_a},
                                       {in_register_of(types, types.b, true), shape.k / 4, in_b},
                                       {in_register_of(types, types.c, false), shape.m / 4, in_c}}};
  add_product(list, sm, mma_text(shape.name() + ".row.col" + extra, types, d, sources), types, shape.k, d, sources);
}

/// Four products, of which each takes lanes 4i to 4i+3 and those 16 higher. Here they lie one below the other.
inline void add_four_products(form_list& list, bool a_by_rows, bool b_by_rows, const product_types& types) {
  const auto product = [](int lane) { return lane % 16 / 4; };
  const auto upper = [](int lane) { return lane < 16 ? 0 : 4; };
  const auto in_a = [=](int lane, int index) {
    return cell{product(lane) * 8 + upper(lane) + (a_by_rows ? lane % 4 : index), a_by_rows ? index : lane % 4};
  };
  const auto in_b = [=](int lane, int index) {
    return cell{product(lane) * 4 + (b_by_rows ? lane % 4 : index), upper(lane) + (b_by_rows ? index : lane % 4)};
  };
  const auto sums = [=](const type& of) {
    return spread{in_register_of(types, of, false), 8, [=](int lane, int index) -> cell {
                    const int first = product(lane) * 8 + upper(lane);
                    if (of.width == 16) return {first + lane % 4, index};
                    return {first + (lane & 1) + (index & 2), (index & 4) + (lane & 2) + (index & 1)};
                  }};
  };
  const type factor = in_register_of(types, f16, true);
  const std::array<spread, 3> sources{{{factor, 4, in_a}, {factor, 4, in_b}, sums(types.c)}};
  const std::string layouts = std::string(a_by_rows ? ".row" : ".col") + (b_by_rows ? ".row" : ".col");
  add_product(list, 75, mma_text(".m8n8k4" + layouts, types, sums(types.d), sources), types, 4, sums(types.d), sources,
              [](int row) { return row / 8 * 4; });
}

/// One term and the rest zeros, since only then does the order not matter.
inline void add_rounded_products(form_list& list) {
  for (const std::string& rounding : roundings) {
    const std::string text =
        "{ .reg .pred first; and.b32 lane, lane, 3; setp.eq.u32 first, lane, 0; selp.b64 a0, a0, 0, first; "
        "selp.b64 a1, a1, 0, first; } mma.sync.aligned.m8n8k4.row.col" +
        rounding + ".f64.f64.f64.f64 {d0, d1}, {a0}, {a1}, {a2, a3}";
    const auto reference = [mode = modifiers(rounding).mode](const word* words) {
      const auto operand = [=](int lane, int index) { return number_of(f64, words[4 * lane + index]); };
      std::vector<promise> promises;
      for (int index = 0; index < 64; ++index) {
        const number sum = rounded(
            operation::fma, {operand(index / 8 * 4, 0), operand(index % 8 * 4, 1), operand(index / 2, 2 + index % 2)},
            f64, mode);
        promises.push_back(sum == 0 ? either_zero() : exactly(sum));
      }
      return promises;
    };
    list.add(80, {text, {f64, f64}, std::vector(4, f64), reference, 32});
  }
}

inline void add_mma(form_list& list) {
  for (const type& sum : {f16, f32}) {
    add_mma(list, 75, {16, 8, 8}, {sum, f16, f16, sum});
    add_mma(list, 80, {16, 8, 16}, {sum, f16, f16, sum});
    for (const int layouts : {0, 1, 2, 3}) add_four_products(list, layouts < 2, layouts % 2 == 0, {sum, f16, f16, sum});
  }
  add_four_products(list, true, false, {f32, f16, f16, f16});
  for (const int k : {8, 16}) add_mma(list, 80, {16, 8, k}, {f32, bf16, bf16, f32});
  for (const int k : {4, 8}) add_mma(list, 80, {16, 8, k}, {f32, tf32, tf32, f32});
  add_mma(list, 80, {8, 8, 4}, {f64, f64, f64, f64});
  for (const int k : {4, 8, 16}) add_mma(list, 90, {16, 8, k}, {f64, f64, f64, f64});
  add_rounded_products(list);
  add_mma(list, 89, {16, 8, 32}, {f32, e4m3, e5m2, f32});
  add_mma(list, 89, {16, 8, 32}, {f32, e5m2, e4m3, f32});

  for (const product_types& types : {product_types{s32, s8, s8, s32},
                                     {s32, u8, s8, s32},
                                     {s32, s8, u8, s32},
                                     {s32, s4, u4, s32},
                                     {s32, u4, s4, s32}}) {
    const int k = 128 / types.a.width;
    add_mma(list, 75, {8, 8, k}, types);
    add_mma(list, 75, {8, 8, k}, types, ".satfinite");
    add_mma(list, 80, {16, 8, k}, types);
    add_mma(list, 80, {16, 8, 2 * k}, types);
  }
}

}  // namespace instructions
