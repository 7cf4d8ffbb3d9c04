// The types of a matrix's elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include <ktest/sim/instructions/alu/operand_types.hpp>
#include <ktest/sim/numeric/floating.hpp>

namespace ktest::detail::sim::instructions::tensor {

using namespace alu;

enum class interface : std::uint8_t { mma = 1, wmma = 2, both = 3, wgmma = 4 };

enum class element : std::uint8_t { b1, u4, s4, u8, s8, s32, e4m3, e5m2, f16, bf16, tf32, f32, f64 };

struct element_facts {
  std::string_view name;
  int width;
  const float_format* format;  // null for an integer
};

inline constexpr element_facts elements[] = {
    {"b1", 1, nullptr},         {"u4", 4, nullptr},           {"s4", 4, nullptr},           {"u8", 8, nullptr},
    {"s8", 8, nullptr},         {"s32", 32, nullptr},         {"e4m3", 8, &formats::e4m3},  {"e5m2", 8, &formats::e5m2},
    {"f16", 16, &formats::f16}, {"bf16", 16, &formats::bf16}, {"tf32", 32, &formats::tf32}, {"f32", 32, &formats::f32},
    {"f64", 64, &formats::f64},
};

[[nodiscard]] constexpr const element_facts& facts_of(element which) { return elements[static_cast<int>(which)]; }
[[nodiscard]] constexpr bool is_fp8(element which) { return which == element::e4m3 || which == element::e5m2; }

/// Takes the first element type that is left.
[[nodiscard]] inline element take_element(modifiers& form) {
  for (const std::string_view word : form.remaining()) {
    for (std::size_t index = 0; index < std::size(elements); ++index) {
      if (elements[index].name == word && form.take(word)) return static_cast<element>(index);
    }
  }
  modifiers::refuse("it lacks a type of element that is modelled");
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

/// Of D = A · B + C. They fit `modes::flags`.
struct product_types {
  element d : 4;
  element a : 4;
  element b : 4;
  element c : 4;

  void require_match() const {
    if (!accumulates(d, a) || !accumulates(c, b) || !accumulates(c, a) || facts_of(a).width != facts_of(b).width)
      modifiers::refuse("its types do not go together");
  }
};

}  // namespace ktest::detail::sim::instructions::tensor
