// Bounds-checked reads of binary data that may be damaged.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ktest::detail::binary {
inline namespace common {

/// The data is truncated, or in an unknown format.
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
  char text[18] = "0x";
  return {text, std::to_chars(text + 2, text + sizeof text, value, 16).ptr};
}

}  // namespace common
}  // namespace ktest::detail::binary
