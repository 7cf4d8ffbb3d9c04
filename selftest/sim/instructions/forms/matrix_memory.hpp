// ldmatrix, stmatrix, movmatrix and wmma. The operands go to shared memory first, and results come from there.
#pragma once

#include <string>
#include <vector>

#include "form_list.hpp"
#include "mma.hpp"

namespace instructions {

/// Moves registers between the lanes and `tile + offset`, where each lane's follow those of the lane before.
inline std::string exchange(bool stores, int offset, std::size_t first, std::size_t count, int bytes = 4) {
  std::string text = stores ? "" : "bar.warp.sync -1; ";
  text += "mad.lo.u32 at, lane, " + std::to_string(count * bytes) + ", tile; ";
  for (std::size_t index = 0; index < count; ++index) {
    const std::string place = "[at+" + std::to_string(offset + index * bytes) + "]";
    text += (stores ? "st.shared.b" : "ld.shared.b") + std::to_string(8 * bytes) + " ";
    text += stores ? place + ", " + registers("a", first + index, 1) : registers("d", first + index, 1) + ", " + place;
    text += "; ";
  }
  return stores ? text + "bar.warp.sync -1; " : text;
}

/// Each element of a result is one of an operand. Both are counted through all lanes.
inline void add_rearrangement(form_list& list, int sm, const std::string& text, const type& of, int result_count,
                              int operand_count, const std::function<int(int)>& source_of) {
  const auto reference = [=](const word* words) {
    std::vector<promise> promises;
    for (int index = 0; index < 32 * result_count * of.count; ++index) {
      const int source = source_of(index);
      promises.emplace_back(whole{of.element(words[source / of.count], source % of.count)});
    }
    return promises;
  };
  list.add(sm, {text, std::vector(result_count, of), std::vector(operand_count, of), reference, 32});
}

inline void add_squares(form_list& list, int count, bool transposes, bool is_generic) {
  // The rows lie in memory in the opposite order.
  const int rows = 8 * count;
  const auto in_memory = [=](int index) {
    const int lane = index / (2 * count);
    const int along = lane % 4 * 2 + index % 2;
    const int row = index / 2 % count * 8 + (transposes ? along : lane / 4);
    return (rows - 1 - row) * 8 + (transposes ? lane / 4 : along);
  };
  const auto in_registers = [=](int place) {
    int index = 0;
    while (in_memory(index) != place) ++index;
    return index;
  };
  std::string address =
      "not.b32 at, lane; and.b32 at, at, " + std::to_string(rows - 1) + "; mad.lo.u32 at, at, 16, tile; ";
  if (is_generic) address += ".reg .b64 row; cvt.u64.u32 row, at; cvta.shared.u64 row, row; ";
  const std::string modifiers = ".sync.aligned.m8n8.x" + std::to_string(count) + (transposes ? ".trans" : "") +
                                (is_generic ? ".b16 " : ".shared.b16 ");
  const std::string row = is_generic ? "[row]" : "[at]";
  add_rearrangement(
      list, 75, exchange(true, 0, 0, count) + address + "ldmatrix" + modifiers + vector_of("d", 0, count) + ", " + row,
      u16x2, count, count, in_memory);
  add_rearrangement(
      list, 90,
      address + "stmatrix" + modifiers + row + ", " + vector_of("a", 0, count) + "; " + exchange(false, 0, 0, count),
      u16x2, count, count, in_registers);
}

/// A matrix that lies in memory without gaps.
struct stored {
  const char* role;
  type element;
  int rows, columns;
  bool by_rows;

  [[nodiscard]] std::string layout() const { return by_rows ? ".row" : ".col"; }
  [[nodiscard]] int bytes_in_register() const { return std::max(element.width / 8, 4); }
  [[nodiscard]] int dense_registers() const { return rows * columns * element.width / 256 / bytes_in_register(); }
  [[nodiscard]] int fragment_registers() const {
    return role[0] < 'c' && element.precision == f16.precision && element.width == 16 ? 8 : dense_registers();
  }

  [[nodiscard]] std::string opcode(const matrix_shape& shape) const {
    return (role[0] == 'd' ? "wmma.store." : "wmma.load.") + (role + (".sync.aligned" + layout())) + shape.name() +
           ".shared" + element;
  }

  /// As `exchange` lays it out.
  [[nodiscard]] spread as_operands(const type& in_register) const {
    const int each = rows * columns / 32;
    return {in_register, each, [each, *this](int lane, int index) {
              const int place = lane * each + index;
              return by_rows ? cell{place / columns, place % columns} : cell{place % rows, place / rows};
            }};
  }
};

/// The bits of `layouts` say which of A, B, C and D lie by rows.
inline void add_wmma(form_list& list, int sm, const matrix_shape& shape, const product_types& types, unsigned layouts,
                     const std::string& extra = "") {
  const stored all[] = {{"a", types.a, shape.m, shape.k, (layouts & 1) != 0},
                        {"b", types.b, shape.k, shape.n, (layouts & 2) != 0},
                        {"c", types.c, shape.m, shape.n, (layouts & 4) != 0},
                        {"d", types.d, shape.m, shape.n, (layouts & 8) != 0}};
  const auto fragment = [&](int index) {
    return vector_of("x", std::size_t{8} * index, all[index].fragment_registers());
  };
  const int bytes = all[0].bytes_in_register();
  std::string text = ".reg .b" + std::to_string(8 * bytes) + " x<32>; ";
  for (int index = 0, first = 0; index < 3; first += all[index++].dense_registers()) {
    text += exchange(true, 1024 * index, first, all[index].dense_registers(), bytes);
    text += all[index].opcode(shape) + " " + fragment(index) + ", [tile+" + std::to_string(1024 * index) + "]; ";
  }
  const bool is_f16 = all[0].fragment_registers() == 8 && types.a.precision == f16.precision;
  text += "wmma.mma.sync.aligned" + all[0].layout() + all[1].layout() + shape.name() + types.d;
  text += (is_f16 ? std::string() : std::string() + types.a + types.b) + types.c + extra;
  text += " " + fragment(3) + ", " + fragment(0) + ", " + fragment(1) + ", " + fragment(2) + "; ";
  text += all[3].opcode(shape) + " [tile+3072], " + fragment(3) + "; ";
  text += exchange(false, 3072, 0, all[3].dense_registers(), bytes);
  const auto operands = [&](int index) {
    return all[index].as_operands(in_register_of(types, all[index].element, index < 2));
  };
  add_product(list, sm, text, types, shape.k, operands(3), {operands(0), operands(1), operands(2)});
}

/// The one thing here that PTX does not promise, though kernels rely on it: which elements a fragment holds. `starts`
/// is where lane 0's registers begin, as read from the loads that ptxas 13.0 makes for sm_90: major index, then minor.
inline void add_fragment(form_list& list, const matrix_shape& shape, const stored& matrix,
                         const std::vector<cell>& starts) {
  const type in_register = type{"bits", type::kind::bits, matrix.element.width, 32 / matrix.element.width};
  const int count = static_cast<int>(starts.size());
  const int run = matrix.role[0] == 'c' ? 2 : in_register.count;
  const std::string text = exchange(true, 0, 0, matrix.dense_registers()) + matrix.opcode(shape) + " " +
                           vector_of("d", 0, count) + ", [tile]";
  const char* const names[] = {"", "b32", "b16x2", "", "b8x4"};
  add_rearrangement(list, 80, text, in_register.packed(names[in_register.count], in_register.count), count,
                    matrix.dense_registers(), [=](int index) {
                      const int lane = index / (count * in_register.count);
                      const auto [major, minor] = starts[index / in_register.count % count];
                      return (major + lane / 4) * (matrix.by_rows ? matrix.columns : matrix.rows) + minor +
                             lane % 4 * run + index % in_register.count;
                    });
}

inline void add_fragments(form_list& list) {
  const std::vector<cell> tall{{0, 0}, {8, 0}, {0, 8}, {8, 8}, {16, 0}, {24, 0}, {16, 8}, {24, 8}};
  const std::vector<cell> tall_sums{{0, 0}, {0, 1}, {8, 0}, {8, 1}, {16, 0}, {16, 1}, {24, 0}, {24, 1}};
  const matrix_shape square{16, 16, 16};
  add_fragment(list, square, {"a", f16, 16, 16, true},
               {{0, 0}, {8, 0}, {0, 8}, {8, 8}, {0, 0}, {8, 0}, {0, 8}, {8, 8}});
  add_fragment(list, square, {"b", bf16, 16, 16, false}, {{0, 0}, {0, 8}, {8, 0}, {8, 8}});
  add_fragment(list, square, {"a", s8, 16, 16, true}, {{0, 0}, {8, 0}});
  add_fragment(list, square, {"c", f16, 16, 16, true}, {{0, 0}, {8, 0}, {0, 8}, {8, 8}});
  add_fragment(list, square, {"c", f32, 16, 16, true},
               {{0, 0}, {0, 1}, {8, 0}, {8, 1}, {0, 8}, {0, 9}, {8, 8}, {8, 9}});
  add_fragment(list, {32, 8, 16}, {"a", f16, 32, 16, true}, tall);
  add_fragment(list, {32, 8, 16}, {"c", s32, 32, 8, true}, tall_sums);
  add_fragment(list, {8, 32, 16}, {"b", f16, 16, 32, false}, tall);
  add_fragment(list, {8, 32, 16}, {"c", f32, 8, 32, false}, tall_sums);
  add_fragment(list, {16, 16, 8}, {"a", tf32, 16, 8, true}, {{0, 0}, {8, 0}, {0, 4}, {8, 4}});
  add_fragment(list, {16, 16, 8}, {"b", tf32, 8, 16, false}, {{0, 0}, {0, 4}, {8, 0}, {8, 4}});
}

inline void add_matrix_memory(form_list& list) {
  for (const int count : {1, 2, 4}) {
    for (const bool transposes : {false, true}) add_squares(list, count, transposes, count == 2);
  }
  add_rearrangement(list, 75, "movmatrix.sync.aligned.m8n8.trans.b16 d0, a0", u16x2, 1, 1,
                    [](int index) { return index % 8 * 8 + index / 8; });

  // These two lay each matrix out both ways. With the next type they turn into the other two pairs for A and B.
  unsigned layouts = 0b0101;
  const auto add_both_ways = [&](int sm, const matrix_shape& shape, const product_types& types,
                                 const char* extra = "") {
    add_wmma(list, sm, shape, types, layouts, extra);
    add_wmma(list, sm, shape, types, ~layouts, extra);
    layouts ^= 0b1010;
  };
  for (const matrix_shape& shape : {matrix_shape{16, 16, 16}, {32, 8, 16}, {8, 32, 16}}) {
    add_both_ways(75, shape, {f32, f16, f16, f32});
    add_both_ways(75, shape, {f16, f16, f16, f16});
    add_both_ways(80, shape, {f32, bf16, bf16, f32});
    add_both_ways(75, shape, {s32, s8, s8, s32});
    add_both_ways(75, shape, {s32, u8, u8, s32}, ".satfinite");
  }
  add_wmma(list, 75, {16, 16, 16}, {f16, f16, f16, f32}, layouts);
  add_wmma(list, 75, {8, 32, 16}, {f32, f16, f16, f16}, layouts);
  add_both_ways(80, {16, 16, 8}, {f32, tf32, tf32, f32});
  add_both_ways(80, {8, 8, 4}, {f64, f64, f64, f64});
  add_fragments(list);
}

}  // namespace instructions
