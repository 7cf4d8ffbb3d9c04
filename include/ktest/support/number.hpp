// Numbers as text, whatever the program's locale.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>

namespace ktest::detail::support {

/// The shortest text that reads back as exactly this value.
template <class Floating>
[[nodiscard]] std::string shortest_text(Floating value) {
  char text[64];
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

/// As printf's %.*f: "0.250".
[[nodiscard]] inline std::string fixed_text(double value, int decimals) {
  char text[400];
  return {text, std::to_chars(text, text + sizeof text, value, std::chars_format::fixed, decimals).ptr};
}

/// As printf's %.*g: "0.333" for 3 digits.
[[nodiscard]] inline std::string rounded_text(double value, int digits) {
  char text[64];
  return {text, std::to_chars(text, text + sizeof text, value, std::chars_format::general, digits).ptr};
}

/// "2 GiB" or "1500 bytes": in the largest unit that divides it.
[[nodiscard]] inline std::string size_text(std::uint64_t bytes) {
  const char* unit = " bytes";
  for (const char* const larger : {" KiB", " MiB", " GiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return std::to_string(bytes) + unit;
}

}  // namespace ktest::detail::support
