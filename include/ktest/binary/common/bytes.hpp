// Reading binary data that may be damaged: every access is held to the bounds.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ktest::detail::binary {
inline namespace common {

/// The data is truncated, or not in a format that is known here.
struct malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `what` names the part in the error: "the ELF header".
[[nodiscard]] inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                                            const char* what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw malformed(std::string(what) + " is truncated: it needs " + std::to_string(size) + " bytes at offset " +
                    std::to_string(offset) + ", and the data ends at " + std::to_string(bytes.size()));
  }
  return bytes.substr(offset, size);
}

template <class Record>
[[nodiscard]] Record read(std::string_view bytes, std::uint64_t offset, const char* what) {
  Record record;
  const std::string_view part = slice(bytes, offset, sizeof record, what);
  std::memcpy(&record, part.data(), part.size());
  return record;
}

[[nodiscard]] inline std::string_view until_nul(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

[[nodiscard]] inline std::string hexadecimal(std::uint64_t value) {
  std::array<char, 18> text{'0', 'x'};
  return {text.data(), std::to_chars(text.data() + 2, text.data() + text.size(), value, 16).ptr};
}

}  // namespace common
}  // namespace ktest::detail::binary
