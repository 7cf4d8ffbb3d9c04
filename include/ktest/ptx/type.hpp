// PTX's types and state spaces, by name.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ktest::detail::ptx {

// clang-format off
enum class type : std::uint8_t {
  pred, b8, b16, b32, b64, b128, u8, u16, u32, u64, s8, s16, s32, s64, u16x2, s16x2,
  f16, f16x2, bf16, bf16x2, tf32, f32, f64, e4m3x2, e5m2x2, f32x2,
};
// clang-format on

struct type_facts {
  std::string_view name;
  std::uint8_t bytes;
};

inline constexpr std::array<type_facts, 26> types{{
    {"pred", 0},  {"b8", 1},    {"b16", 2},    {"b32", 4},    {"b64", 8},   {"b128", 16},  {"u8", 1},
    {"u16", 2},   {"u32", 4},   {"u64", 8},    {"s8", 1},     {"s16", 2},   {"s32", 4},    {"s64", 8},
    {"u16x2", 4}, {"s16x2", 4}, {"f16", 2},    {"f16x2", 4},  {"bf16", 2},  {"bf16x2", 4}, {"tf32", 4},
    {"f32", 4},   {"f64", 8},   {"e4m3x2", 2}, {"e5m2x2", 2}, {"f32x2", 8},
}};

[[nodiscard]] constexpr unsigned size_of(type of) { return types[static_cast<std::size_t>(of)].bytes; }
[[nodiscard]] constexpr bool is_signed(type of) { return of >= type::s8 && of <= type::s64; }
[[nodiscard]] constexpr bool is_floating(type of) { return of >= type::f16; }

/// The name is given without its dot.
[[nodiscard]] constexpr std::optional<type> type_named(std::string_view name) {
  for (std::size_t index = 0; index < types.size(); ++index) {
    if (types[index].name == name) return static_cast<type>(index);
  }
  return std::nullopt;
}

enum class space : std::uint8_t { generic, global, constant, shared, local, param, reg };

[[nodiscard]] constexpr std::optional<space> space_named(std::string_view name) {
  if (name == "global") return space::global;
  if (name == "const") return space::constant;
  // A thread block is a cluster of one unless it is launched otherwise.
  if (name == "shared" || name == "shared::cta" || name == "shared::cluster") return space::shared;
  if (name == "local") return space::local;
  if (name == "param" || name == "param::entry" || name == "param::func") return space::param;
  if (name == "reg") return space::reg;
  return std::nullopt;
}

}  // namespace ktest::detail::ptx
