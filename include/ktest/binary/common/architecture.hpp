// An architecture: NVIDIA's, such as sm_80 or sm_90a, or AMD's, such as gfx90a.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <tuple>

namespace ktest::detail::binary {
inline namespace common {

struct architecture {
  unsigned number = 0;  // AMD's is hexadecimal: 0x90a
  char variant = 0;     // 'a': for this architecture alone; 'f': for its family; 0: for every later one too
  bool is_amd = false;

  [[nodiscard]] std::string name() const {
    if (!is_amd) return "sm_" + std::to_string(number).append(variant != 0 ? 1 : 0, variant);
    std::array<char, 11> text{'g', 'f', 'x'};
    return {text.data(), std::to_chars(text.data() + 3, text.data() + text.size(), number, 16).ptr};
  }

  /// Whether PTX for this one can be assembled for that.
  [[nodiscard]] bool ptx_serves(architecture target) const {
    if (target.is_amd || target.number < number) return false;
    if (variant == 'f') return target.number / 10 == number / 10 && target.variant != 0;
    return variant == 0 || target == *this;
  }

  friend bool operator==(architecture left, architecture right) { return left.key() == right.key(); }
  friend bool operator!=(architecture left, architecture right) { return left.key() != right.key(); }
  friend bool operator<(architecture left, architecture right) { return left.key() < right.key(); }

 private:
  [[nodiscard]] std::tuple<bool, unsigned, char> key() const { return {is_amd, number, variant}; }
};

}  // namespace common
}  // namespace ktest::detail::binary
