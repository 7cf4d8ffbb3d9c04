// An architecture: NVIDIA's, such as sm_80 or sm_90a, or AMD's, such as gfx90a.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>

namespace ktest::detail::binary {
inline namespace common {

struct architecture {
  unsigned number = 0;  // AMD's is hexadecimal: 0x90a
  char variant = 0;     // 'a': only this architecture; 'f': its family; 0: every later one too
  bool is_amd = false;

  [[nodiscard]] std::string name() const {
    if (!is_amd) return "sm_" + std::to_string(number).append(variant != 0 ? 1 : 0, variant);
    char text[11] = "gfx";
    return {text, std::to_chars(text + 3, text + sizeof text, number, 16).ptr};
  }

  /// Whether PTX for this architecture can be assembled for the target.
  [[nodiscard]] bool ptx_serves(architecture target) const {
    if (target.is_amd || target.number < number) return false;
    if (variant == 'f') return target.number / 10 == number / 10 && target.variant != 0;
    return variant == 0 || target == *this;
  }

  friend bool operator==(architecture left, architecture right) { return left.key() == right.key(); }
  friend bool operator!=(architecture left, architecture right) { return left.key() != right.key(); }
  friend bool operator<(architecture left, architecture right) { return left.key() < right.key(); }

 private:
  [[nodiscard]] std::uint64_t key() const {
    return std::uint64_t{is_amd} << 40 | std::uint64_t{number} << 8 | static_cast<unsigned char>(variant);
  }
};

}  // namespace common
}  // namespace ktest::detail::binary
