// Fragments: how a matrix is distributed over the registers of a warp.
//
// PTX specifies this for mma. For wmma it does not, so this follows the addresses that wmma.load reads when ptxas 13.0
// compiles it for sm_90. For sm_75 they differ only in the s32 accumulator of m8n32k16.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include <ktest/sim/instructions/tensor/elements.hpp>
#include <ktest/sim/model/events.hpp>

namespace ktest::detail::sim::instructions::tensor {

/// D (m by n) = A (m by k) · B (k by n) + C
struct shape {
  std::string_view name;
  int m, n, k;
  int widths;  // the element widths that A and B can have, or-ed together
  interface in;
};

inline constexpr shape shapes[] = {
    {"m8n8k4", 8, 8, 4, 64, interface::both},
    {"m8n8k4", 8, 8, 4, 16, interface::mma},
    {"m8n8k16", 8, 8, 16, 8, interface::mma},
    {"m8n8k32", 8, 8, 32, 4, interface::mma},
    {"m16n8k4", 16, 8, 4, 32 + 64, interface::mma},
    {"m16n8k8", 16, 8, 8, 16 + 32 + 64, interface::mma},
    {"m16n8k16", 16, 8, 16, 8 + 16 + 64, interface::mma},
    {"m16n8k32", 16, 8, 32, 4 + 8, interface::mma},
    {"m16n8k64", 16, 8, 64, 4, interface::mma},
    {"m16n16k8", 16, 16, 8, 32, interface::wmma},
    {"m16n16k16", 16, 16, 16, 8 + 16, interface::wmma},
    {"m32n8k16", 32, 8, 16, 8 + 16, interface::wmma},
    {"m8n32k16", 8, 32, 16, 8 + 16, interface::wmma},
};

/// Takes the shape, and returns its index in `shapes`.
[[nodiscard]] inline std::uint8_t take_shape(modifiers& form, interface in, int width) {
  for (std::size_t index = 0; index < std::size(shapes); ++index) {
    const shape& each = shapes[index];
    const bool suits = (each.in == in || each.in == interface::both) && (each.widths & width) != 0;
    if (suits && form.take(each.name)) return static_cast<std::uint8_t>(index);
  }
  modifiers::refuse("its shape is not modelled for this type");
}

enum class role : std::uint8_t { a, b, accumulator };

/// A row and a column. For B the column is `outer`, so that k is `inner` in both A and B.
struct position {
  int outer;
  int inner;
};

inline constexpr int most_elements = 32;  // in one lane: of A in m16n8k64

struct fragment {
  const shape& size;
  role part;
  element type;

  [[nodiscard]] constexpr int width() const { return facts_of(type).width; }
  [[nodiscard]] constexpr int per_register() const { return std::max(32 / width(), 1); }
  [[nodiscard]] constexpr ptx::type register_type() const { return width() == 64 ? ptx::type::b64 : ptx::type::b32; }
  [[nodiscard]] constexpr position extent() const {
    return {part == role::b ? size.n : size.m, part == role::accumulator ? size.n : size.k};
  }

  /// mma.m8n8k4 on f16 computes four products at once. They are treated as stacked vertically.
  [[nodiscard]] constexpr int products() const { return size.m == 8 && size.widths == 16 ? 4 : 1; }

  /// How many different elements a lane holds.
  [[nodiscard]] constexpr int count() const { return products() * extent().outer * extent().inner / warp_size; }

  /// wmma's f16 fragments of A and B repeat their elements to fill eight registers.
  [[nodiscard]] constexpr int registers() const {
    const bool repeats = size.in == interface::wmma && type == element::f16 && part != role::accumulator;
    return repeats ? 8 : count() / per_register();
  }

  /// How many adjacent elements a lane holds. A tile has 8 rows, and four lanes share each row.
  [[nodiscard]] constexpr int run() const { return part == role::accumulator ? 2 : per_register(); }

  /// A GPU computes m8n32k16 as the transpose of m32n8k16.
  [[nodiscard]] constexpr bool is_transposed() const { return part == role::accumulator && size.n == 32; }

  /// `runs_along_k` matters only where there are four products.
  [[nodiscard]] constexpr position place(int lane, int index, bool runs_along_k = true) const {
    if (products() == 4) return place_among_four(lane, index, runs_along_k);
    const position whole = is_transposed() ? position{size.n, size.m} : extent();
    const int tile = index / run();
    const int across = whole.inner / (4 * run());
    // How many tiles are stacked vertically before the next column of tiles begins.
    int stacked = whole.outer / 8;
    if (part != role::accumulator) stacked = whole.outer >= (part == role::a ? 16 : 32) ? 2 : 1;
    const int outer = (tile % stacked + tile / (stacked * across) * stacked) * 8 + lane / 4;
    const int inner = (tile / stacked % across * 4 + lane % 4) * run() + index % run();
    return is_transposed() ? position{inner, outer} : position{outer, inner};
  }

  /// The register that holds a strip of 8 rows of A, or columns of B, at this step of 16 bytes along k.
  [[nodiscard]] constexpr int register_of(int strip, int step, int steps) const {
    if (extent().outer < (part == role::a ? 16 : 32)) return strip * steps + step;
    return (strip / 2 * steps + step) * 2 + strip % 2;
  }

  /// Where element `index` lies, in a fragment whose registers begin at operand `first`.
  [[nodiscard]] register_bits bits_of(int first, int lane, int index) const {
    const int bit = width() == 64 ? 32 * index : index * width();
    return {first + bit / 32, lane, bit % 32, width()};
  }

  /// Including repeated ones.
  [[nodiscard]] constexpr int held_elements() const { return registers() * per_register(); }

  /// Fills the registers that begin at operand 0.
  void fill(const step& now, int lane, const std::uint64_t (&values)[most_elements]) const {
    const int distinct = count();
    const std::uint64_t mask = low_bits(static_cast<unsigned>(width()));
    for (int operand = 0, end = registers(), index = 0; operand < end; ++operand) {
      std::uint64_t packed = 0;
      for (int bit = 0; bit < 32; bit += width()) packed |= (values[index++] & mask) << bit;
      if (index == distinct) index = 0;
      now.set_any(operand, lane, packed);
    }
  }

 private:
  [[nodiscard]] constexpr position place_among_four(int lane, int index, bool runs_along_k) const {
    const int first = lane / 4 % 4 * 8 + lane / 16 * 4;
    if (part == role::accumulator && type == element::f32) {
      return {first + (lane & 1) + (index & 2), (index & 5) + (lane & 2)};
    }
    return runs_along_k ? position{first + lane % 4, index} : position{first + index, lane % 4};
  }
};

/// Caches `fragment::place`. A position is the sum of a part for the lane and a part for the index, which saves most
/// divisions.
class layout {
 public:
  explicit layout(const fragment& held, bool runs_along_k = true) {
    for (int lane = 0; lane < warp_size; ++lane) of_lane_[lane] = held.place(lane, 0, runs_along_k);
    for (int index = 0; index < held.count(); ++index) of_index_[index] = held.place(0, index, runs_along_k);
  }

  [[nodiscard]] position operator()(int lane, int index) const {
    return {of_lane_[lane].outer + of_index_[index].outer, of_lane_[lane].inner + of_index_[index].inner};
  }

 private:
  position of_lane_[warp_size];
  position of_index_[most_elements];
};

inline void take_sync_aligned(modifiers& form) {
  form.require_one_of({"sync"});
  form.require_one_of({"aligned"});
}

inline void require_whole_warp(const step& now) {
  if (now.active == all_lanes) return;
  stop_with(first_lane(now.active), fault_kind::unsupported, finding_kind::unsupported,
            "a matrix instruction on %d lanes\nPTX defines it only where all 32 lanes of a warp execute it\n",
            count_lanes(now.active));
}

}  // namespace ktest::detail::sim::instructions::tensor
