// Floating-point numbers as text, whatever the program's locale.
#pragma once

#include <array>
#include <charconv>
#include <string>

namespace ktest::detail::support {

/// The fewest digits that read back as this very value.
template <class Floating>
[[nodiscard]] std::string shortest_text(Floating value) {
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

/// "0.250", for a duration.
[[nodiscard]] inline std::string fixed_text(double value, int decimals) {
  std::array<char, 400> text{};
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed, decimals).ptr};
}

}  // namespace ktest::detail::support
